import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
import sigmf

from streamcodec import Flowgraph, blocks, load_flowgraph
from streamcodec.runtime import BlockError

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
        ({"core:datatype": "ci16_le"}, "type ci16_le cannot be used"),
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
        == 4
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


OTHER_ENDINGS = "wav FLAC mp3 cs8 cu8 ci16 sc16 s16le ci16_le f64 cf32_be complex16s npy gz sigmf"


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
