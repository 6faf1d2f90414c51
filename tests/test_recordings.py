import json
import os
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sigmf
from helpers import batches

from streamcodec import Flowgraph, InputError, Signal, blocks, load_flowgraph
from streamcodec.cli import transcode
from streamcodec.runtime import BlockError
from streamcodec.testing import run_block

DATA = np.random.default_rng(0).bytes(3000)
EXTENSION = {"name": "antenna", "version": "1.0.0", "optional": False}


def encode(**params):
    Path("in").write_bytes(DATA)
    load_flowgraph("encode", input="in", **params).run()


def decode_sigmf(name="a.sigmf-meta"):
    load_flowgraph("decode", input=name, output="out", source="sigmf_source").run()
    return Path("out").read_bytes()


def test_sigmf_is_valid_and_needs_no_profile(cli):
    Path("in").write_bytes(DATA)
    cli("encode", "in", "a.sigmf-meta", "--profile", "block-3")
    recording = sigmf.fromfile("a.sigmf-meta")
    recording.validate()
    assert recording.read_samples().var() == pytest.approx(1, abs=0.05)
    cli("decode", "a.sigmf-meta", "out")
    assert Path("out").read_bytes() == DATA
    assert (
        "another code"
        in cli("decode", "a.sigmf-data", "x", "--profile", "block-1", status=2).errors
    )
    assert "overwrite the input" in cli("decode", "a.sigmf-meta", "a.sigmf-data", status=2).errors


def test_sigmf_from_the_package_itself():
    encode(output="a.cf32")
    np.fromfile("a.cf32", "<c8").astype(">c16").tofile("a.sigmf-data")
    recording = sigmf.SigMFFile(data_file="a.sigmf-data", global_info={"core:datatype": "cf64_be"})
    recording.tofile("a.sigmf-meta")
    assert decode_sigmf() == DATA


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"core:datatype": "ci12_le"}, "ci12_le"),
        ({"core:datatype": 5}, "global: core:datatype: 5 is not of type"),
        ({"core:num_channels": 2}, "2 channels"),
        ({"core:dataset": "other.bin"}, "another format"),
        (
            {"core:extensions": [EXTENSION, EXTENSION | {"name": "streamcodec"}]},
            "extension 'antenna'",
        ),
        ({"streamcodec:code": {"format": 2}}, "format is 2"),
        ({"streamcodec:code": {"sections": 10**12, "rate": 1, "snr": 1}}, "sections"),
    ],
)
def test_sigmf_that_cannot_be_used_says_why(change, message):
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    edit_meta(lambda meta: meta["global"].update(change))
    with pytest.raises(BlockError, match=message) as caught:
        decode_sigmf()
    assert caught.value.exit_status == 2


def test_a_truncated_raw_file_says_so(caplog):
    Path("a.cf32").write_bytes(bytes(20))
    assert (
        Flowgraph(blocks.RawSource(path="a.cf32") >> blocks.NullSink()).run()["null_sink"].items
        == 2
    )
    assert "ends inside an item of 8 bytes" in caplog.text


def edit_meta(edit):
    meta = json.loads(Path("a.sigmf-meta").read_text())
    edit(meta)
    Path("a.sigmf-meta").write_text(json.dumps(meta))


@pytest.mark.parametrize(
    "edit",
    [
        lambda meta: meta.pop("captures"),
        lambda meta: meta.pop("annotations"),
        lambda meta: meta["global"].pop("core:sha512"),
        lambda meta: meta["global"].update({"core:sha512": meta["global"]["core:sha512"].upper()}),
        lambda meta: meta["global"].update({"core:dataset": "a.sigmf-data"}),
        lambda meta: meta["global"]["core:extensions"][0].update(optional=False),
        lambda meta: meta["global"]["core:extensions"].append(EXTENSION | {"optional": True}),
    ],
)
def test_sigmf_as_others_write_it_decodes(edit, caplog):
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    edit_meta(edit)
    assert (decode_sigmf(), caplog.text) == (DATA, "")


def test_a_pair_in_capitals_decodes():
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    for name in "a.sigmf-meta", "a.sigmf-data":
        Path(name).rename(name.upper())
    assert decode_sigmf("A.SIGMF-META") == DATA


def test_a_failed_hash_stops_a_copy_but_frames_vouch_for_a_decoded_file(caplog):
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    (np.fromfile("a.sigmf-data", "<f4") + np.float32(0.01)).tofile("a.sigmf-data")
    assert decode_sigmf() == DATA
    assert "fails its hash" in caplog.text
    copy = blocks.SigmfSource(path="a.sigmf-meta") >> blocks.SigmfSink(path="b.sigmf-meta")
    with pytest.raises(BlockError, match="fails its hash"):
        Flowgraph(copy).run()
    assert not any(Path().glob("b.sigmf-????"))


@pytest.mark.parametrize("name", ["b.sigmf", "b.sigmf.gz", "b.sigmf.xz", "b.sigmf.zip"])
def test_the_packages_archives_decode_unless_damaged(name):
    encode(output="a.sigmf-meta", sink="sigmf_sink", profile="block-2")
    sigmf.fromfile("a.sigmf-meta").tofile(name)
    assert decode_sigmf(name) == DATA
    assert sorted(os.listdir()) == ["a.sigmf-data", "a.sigmf-meta", name, "in", "out"]
    whole = Path(name).read_bytes()
    for damaged in b"", b"text", whole[: len(whole) // 2]:
        Path(name).write_bytes(damaged)
        with pytest.raises(BlockError, match=f"{name}: not a SigMF archive, or one that is dam"):
            decode_sigmf(name)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (["./x/._b.sigmf-meta", "./x/b.sigmf-meta", "README", "x/b.sigmf-data"], None),
        (["b.sigmf-data"], "has no .sigmf-meta"),
        (["b.sigmf-meta", "c.sigmf-data"], "lacks the samples"),
        (["b.sigmf-meta", "b.sigmf-data", "c.sigmf-meta"], "2 recordings"),
    ],
)
def test_an_archive_has_one_recording(members, message):
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    with tarfile.open("b.sigmf", "w") as archive:
        for name in members:
            archive.add(f"a{Path(name).suffix or '.sigmf-meta'}", name)
    if message:
        with pytest.raises(BlockError, match=message):
            decode_sigmf("b.sigmf")
    else:
        assert decode_sigmf("b.sigmf") == DATA


OTHER_ENDINGS = "wav FLAC mp3 cu16 s16le ci16_be f64 cf32_be complex16s npy gz sigmf"


@pytest.mark.parametrize("ending", OTHER_ENDINGS.split())
def test_raw_samples_never_take_another_formats_name(ending):
    name = f"a.{ending}"
    with pytest.raises(BlockError, match=f"{name}: .* stands for") as caught:
        encode(output=name)
    assert (caught.value.exit_status, os.listdir()) == (2, ["in"])
    Path(name).write_bytes(bytes(8))
    with pytest.raises(BlockError, match=f"{name}: .* stands for"):
        load_flowgraph("decode", input=name, output="out").run()


@pytest.mark.parametrize("name", ["a", "a.F32", "a.raw", "a.bin", "a.wav.f32", "a.001", "a.s1"])
def test_other_names_hold_float32(name):
    encode(output=name)
    assert np.fromfile(name, "<f4").var() == pytest.approx(1, abs=0.05)


def test_archives_are_not_written():
    with pytest.raises(BlockError, match="only read"):
        encode(output="a.sigmf", sink="sigmf_sink")


TONE = Signal(values=(0.9 * np.exp(-0.7j * np.arange(999))).astype("c8"), sample_rate=1e6)
INTEGERS = {"ci16": ("<i2", 32768, 0), "cs8": ("i1", 128, 0), "cu8": ("u1", 128, 128)}


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("item", INTEGERS)
def test_raw_integers_have_the_usual_scale(item, by_name, caplog):
    kind, scale, zero = INTEGERS[item]
    file = {"path": f"a.{item.upper()}"} if by_name else {"path": "a.bin", "item": item}
    run_block(blocks.RawSink(**file), TONE, batch=7)
    steps = np.rint(TONE.values.view("f4") * scale)
    np.testing.assert_equal(np.fromfile(file["path"], kind), steps + zero)
    read = run_block(blocks.RawSource(**file, sample_rate=5))
    np.testing.assert_equal(read.values, (steps / scale).view("c8"))
    assert (read.sample_rate, read.values.dtype, caplog.text) == (5, "c8", "")


@pytest.mark.parametrize("item", ["auto", "cf32", *INTEGERS])
def test_the_package_reads_our_complex_recordings_at_their_true_rate(item):
    run_block(blocks.SigmfSink(path="a.sigmf-meta", item=item), TONE)
    theirs, ours = (
        sigmf.fromfile("a.sigmf-meta"),
        run_block(blocks.SigmfSource(path="a.sigmf-meta")),
    )
    theirs.validate()
    np.testing.assert_equal(theirs.read_samples(), ours.values)
    np.testing.assert_allclose(ours.values, TONE.values, atol=0.006)
    assert theirs.get_global_field("core:sample_rate") == ours.sample_rate == 1e6


@pytest.mark.parametrize("kind", ["i8", "u8", "i16_le", "u16_le", "i16_be", "i32_le", "u32_be"])
@pytest.mark.parametrize("parts", "rc")
def test_sigmf_integers_are_read_to_their_full_scale(parts, kind):
    bits = int(kind[1:].partition("_")[0])
    half = 2 ** (bits - 1)
    steps = np.array([-half, 0, half // 2, -half // 4]) + half * (kind[0] == "u")
    steps.astype(f"{'>' if 'be' in kind else '<'}{kind[0]}{bits // 8}").tofile("a.sigmf-data")
    info = {"core:datatype": parts + kind}
    sigmf.SigMFFile(data_file="a.sigmf-data", global_info=info).tofile("a.sigmf-meta")
    values = run_block(blocks.SigmfSource(path="a.sigmf-meta")).values
    assert values.tolist() == ([-1, 0, 0.5, -0.25] if parts == "r" else [-1, 0.5 - 0.25j])


@pytest.mark.parametrize(("values", "item", "rate"), [(1.0, "complex", 4), (1j, "float", 16)])
def test_a_recordings_rate_counts_its_own_items(values, item, rate):
    signal = Signal(values=np.full(6, values), sample_rate=8)
    run_block(blocks.SigmfSink(path="a.sigmf-meta", item=item), signal)
    read = run_block(blocks.SigmfSource(path="a.sigmf-meta"))
    assert (read.sample_rate, len(read)) == (rate, 6 * rate // 8)


def test_clipping_is_reported_and_never_wraps(caplog):
    assert run_block(blocks.RawSink(path="a.cs8"), Signal(values=np.array([1 - 1j]))).clipped == 0
    assert caplog.text == ""
    loud = Signal(values=np.array([1.5 - 9j, 0.5j, np.inf]))
    assert "3 values clipped" in str(run_block(blocks.RawSink(path="a.cs8"), loud, batch=1))
    assert np.fromfile("a.cs8", "i1").tolist() == [127, -128, 0, 64, 127, 0]
    assert caplog.text.count("a.cs8 clips") == 1


def test_no_sink_drops_q(caplog):
    encode(output="a.f32")
    encode(output="a.cf32")
    for name in "b.f32", "b.cf32", "b.bin":
        Flowgraph(blocks.RawSource(path="a.cf32") >> blocks.RawSink(path=name)).run()
    assert Path("b.cf32").read_bytes() == Path("a.cf32").read_bytes()
    for name in "b.f32", "b.bin":
        np.testing.assert_allclose(np.fromfile(name, "f4"), np.fromfile("a.f32", "f4"), atol=1e-6)
    assert caplog.text.count("Set `item: complex`") == 1
    frames = batches()[2]
    with pytest.raises((BlockError, InputError), match="real numbers"):
        run_block(blocks.RawSink(path="c.cf32"), replace(frames, values=1j * frames.values))


@pytest.mark.parametrize(
    ("item", "profile"), [("cs8", "block-4"), ("cu8", "packet-1.5"), ("ci16", "block-8")]
)
def test_encoded_integers_use_their_range_and_decode(item, profile, caplog):
    Path("in").write_bytes(DATA)
    transcode.encode(Path("in"), Path(f"a.{item}"), profile)
    kind, scale, zero = INTEGERS[item]
    assert 0.5 < abs(np.fromfile(f"a.{item}", kind) - float(zero)).max() / scale < 0.99
    transcode.decode(Path(f"a.{item}"), Path("out"), profile)
    assert (Path("out").read_bytes(), caplog.text) == (DATA, "")


def test_a_profile_that_eight_bits_cannot_carry_is_refused():
    Path("in").write_bytes(DATA)
    with pytest.raises(InputError, match="8 bits leave an snr of 37 dB"):
        transcode.encode(Path("in"), Path("a.cs8"), "block-6")
    assert os.listdir() == ["in"]


def test_floats_under_an_integers_name_get_a_hint():
    encode(output="a.f32")
    Path("a.f32").rename("a.cs8")
    with pytest.raises(BlockError, match=r"rename such a file to \.f32"):
        transcode.decode(Path("a.cs8"), Path("out"))


def test_decode_is_quiet_about_padding(caplog):
    encode(output="a.f32")
    Path("a.f32").write_bytes(Path("a.f32").read_bytes() + bytes(400))
    transcode.decode(Path("a.f32"), Path("out"))
    assert (Path("out").read_bytes(), caplog.text) == (DATA, "")
