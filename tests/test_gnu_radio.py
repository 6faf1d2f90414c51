import os
import subprocess
import sys
from pathlib import Path

import gnu_radio
import numpy as np
import pytest
from helpers import need

from streamcodec import Flowgraph, blocks, load_flowgraph
from streamcodec.cli.companion import companion
from streamcodec.testing import run_block

DATA = np.random.default_rng(0).bytes(123_457)


@pytest.fixture(autouse=True)
def installed(in_scratch_folder):
    need(gnu_radio.PYTHON.exists(), "GNU Radio: see .ci/run")
    Path("in.bin").write_bytes(DATA)


@pytest.mark.slow
def test_companion_compiles_the_example_which_fails_unless_the_file_crosses(cli, tmp_path):
    home = os.environ | {"HOME": str(tmp_path)}
    cli("companion", env=home)
    grcc = [gnu_radio.PYTHON, "/usr/bin/grcc", ".grc_gnuradio/streamcodec_example.grc", "-o", "."]
    subprocess.run(grcc, env=home, check=True, timeout=90)
    example = [gnu_radio.PYTHON, script := Path("streamcodec_example.py")]
    subprocess.run(example, check=True, timeout=200)
    assert Path("out.bin").read_bytes() == DATA
    assert subprocess.run([*example, "--target", "./in.bin"], timeout=90).returncode == 1
    assert Path("in.bin").read_bytes() == DATA
    Path("in.bin").write_bytes(DATA[:500])
    script.write_text(script.read_text().replace("GR_GAUSSIAN, 0.4", "GR_GAUSSIAN, 4"))
    noisy = subprocess.run(example, capture_output=True, text=True, timeout=90)
    assert (noisy.returncode, noisy.stderr.splitlines()[-1]) == (1, "out.bin is not whole")


@pytest.mark.parametrize(
    ("variables", "made", "searched"),
    [
        ({"GRC_HIER_PATH": "hier"}, "state/gnuradio", "hier"),
        ({}, ".local/state/gnuradio", ".local/state/gnuradio"),
        ({"XDG_STATE_HOME": "state"}, "state/gnuradio", "state/gnuradio"),
        ({"GR_STATE_PATH": "state"}, "state", "state"),
        ({}, ".local/state", ".grc_gnuradio"),
    ],
)
def test_companion_installs_where_later_releases_look(variables, made, searched, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": os.getcwd()} | variables)
    monkeypatch.setitem(sys.modules, "gnuradio.grc.core.Config", None)
    Path(made).mkdir(parents=True)
    companion()
    found = {str(path.parent) for path in Path().rglob("streamcodec_decoder.block.yml")}
    assert found == {searched, ".grc_gnuradio"}


@pytest.mark.slow
def test_plots_are_drawn_beside_gnu_radio():
    results = Path(__file__).parent / "golden/v1.csv"
    plot = [gnu_radio.PYTHON, "-m", "streamcodec", "plot", results, "--out", "a.png"]
    subprocess.run(plot, check=True, timeout=200)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_blocks_that_drop_a_streams_tail_lose_nothing():
    """Each drops what does not fill its output multiple, on any processor."""
    script = """
from gnuradio import filter
from streamcodec.gnuradio.blocks import Decoder, Encoder
data = list(open("in.bin", "rb").read())
def vectors(size):
    return blocks.stream_to_vector(8, size), blocks.vector_to_stream(8, size)
for length, padding, channel in [
    (500, {}, vectors(4096)),
    (3000, {}, [filter.fft_filter_ccc(1, [1] + [0] * 999)]),
    (3000, {"padding": 0}, vectors(16)),
    (500, {"padding": 0}, vectors(2560)),
]:
    graph, sink = gr.top_block(), blocks.vector_sink_b()
    ends = Encoder(item="complex", **padding), Decoder(item="complex")
    graph.connect(blocks.vector_source_b(data[:length]), ends[0], *channel, ends[1], sink)
    graph.run()
    print(ends[1].complete, list(sink.data()) == data[:length])
"""
    lines = gnu_radio.output(gnu_radio.start(script)).splitlines()
    assert lines == ["True True"] * 3 + ["False False"]


@pytest.mark.parametrize(
    ("item", "size", "name"), [("float", 4, "a.f32"), ("complex", 8, "a.cf32")]
)
@pytest.mark.parametrize("length", [0, len(DATA)])
def test_its_encoder_writes_what_our_decoder_reads(item, size, name, length, caplog):
    Path("in.bin").write_bytes(DATA[:length])
    script = f"""
from streamcodec.gnuradio.blocks import Encoder
source = blocks.vector_source_b(list(open("in.bin", "rb").read()))
encoder = Encoder("block-8", "{item}")
graph.connect(source, encoder, blocks.file_sink({size}, "{name}"))
graph.run()
"""
    gnu_radio.output(gnu_radio.start(script))
    load_flowgraph("decode", input=name, output="out", profile="block-8").run()
    assert (Path("out").read_bytes(), caplog.text) == (DATA[:length], "")
    load_flowgraph("encode", input="in.bin", output=f"own{name}", profile="block-8").run()
    own, theirs = np.fromfile(f"own{name}", "f4"), np.fromfile(name, "f4")
    np.testing.assert_allclose(theirs, np.pad(own, (0, len(theirs) - len(own))), atol=1e-5)


def test_its_decoder_leaves_out_and_tags_a_lost_frame():
    load_flowgraph("encode", input="in.bin", output="a.f32").run()
    samples = np.fromfile("a.f32", "f4")
    samples[8344 : 2 * 8344] = 0
    samples.tofile("a.f32")
    script = """
from streamcodec.gnuradio.blocks import Decoder
decoder, sink = Decoder(), blocks.vector_sink_b()
graph.connect(blocks.file_source(4, "a.f32", False), decoder, sink)
graph.run()
open("out", "wb").write(bytes(sink.data()))
print(decoder.complete, *[f"{tag.key} {tag.offset} {tag.value}" for tag in sink.tags()])
"""
    assert gnu_radio.output(gnu_radio.start(script)).strip() == "False missing_bytes 1030 1030"
    assert Path("out").read_bytes() == DATA[:1030] + DATA[2060:]


@pytest.mark.slow
def test_its_decoder_takes_frames_in_any_order_and_of_one_file():
    for name, data in {"a": DATA[:5000], "b": DATA[5000:10_000]}.items():
        Path(name).write_bytes(data)
        load_flowgraph("encode", input=name, output=f"{name}.f32").run()
    script = """
from streamcodec.gnuradio.blocks import Decoder
a, b = (np.fromfile(f"{name}.f32", "f4").reshape(5, -1) for name in "ab")
for frames in a[[0, 1, 1, 3, 2, 4]], a[::-1], [0 * a[0], *a[1:], a[0]], [a[0], a[3], b[2]]:
    graph, decoder, sink = gr.top_block(), Decoder(), blocks.vector_sink_b()
    graph.connect(blocks.vector_source_f(np.ravel(frames).tolist()), decoder, sink)
    graph.run()
    print(decoder.complete, len(sink.tags()), bytes(sink.data()).hex())
"""
    lines = gnu_radio.output(gnu_radio.start(script)).splitlines()
    assert lines == [f"True 0 {DATA[:5000].hex()}"] * 3 + [f"False 0 {DATA[:1030].hex()}"]


def test_its_decoder_goes_on_after_a_lost_frame_of_a_live_stream():
    load_flowgraph("encode", input="in.bin", output="a.f32").run()
    port = gnu_radio.free_port()
    receiver = gnu_radio.start(f"""
from streamcodec.gnuradio.blocks import Decoder
source = zeromq.pull_source(4, 1, "tcp://127.0.0.1:{port}", 100, False, -1)
decoder, sink = Decoder(), blocks.vector_sink_b()
graph.connect(source, decoder, sink)
graph.start()
while len(sink.data()) < 2060:
    time.sleep(0.01)
graph.stop()
graph.wait()
print(bytes(sink.data()).hex())
""")
    np.fromfile("a.f32", "f4").reshape(-1, 8344)[[0, 2]].tofile("sent.f32")
    Flowgraph(blocks.RawSource(path="sent.f32") >> blocks.ZmqSink(address=port)).run()
    assert bytes.fromhex(gnu_radio.output(receiver)) == DATA[:1030] + DATA[2060:3090]


KINDS = [("push", "pull", "float", 4), ("pub", "sub", "complex", 8)]


@pytest.mark.parametrize(("ours", "theirs", "item", "size"), KINDS)
def test_zeromq_to_gnu_radio(ours, theirs, item, size):
    port = gnu_radio.free_port()
    load_flowgraph("encode", input="in.bin", output="sent.f32").run()
    sent = np.fromfile("sent.f32", "f4")
    receiver = gnu_radio.start(f"""
source = zeromq.{theirs}_source({size}, 1, "tcp://127.0.0.1:{port}", 100, False, -1)
sink = blocks.file_sink({size}, "got")
graph.connect(source, sink)
graph.start()
while sink.nitems_read(0) < {sent.nbytes // size}:
    time.sleep(0.01)
graph.stop()
graph.wait()
""")
    sink = blocks.ZmqSink(address=port, pattern=ours, item=item)
    Flowgraph(blocks.RawSource(path="sent.f32") >> sink).run()
    gnu_radio.output(receiver)
    np.testing.assert_allclose(np.fromfile("got", "f4") * (size / 4) ** 0.5, sent, atol=1e-5)


@pytest.mark.parametrize(("theirs", "ours", "item", "size"), KINDS)
def test_zeromq_from_gnu_radio(theirs, ours, item, size):
    port = gnu_radio.free_port()
    with gnu_radio.start(f"""
ramp = np.arange(1000, dtype="f4").view("{"f4" if size == 4 else "c8"}")
source = blocks.vector_source_{item[0]}(ramp.tolist(), True)
sink = zeromq.{theirs}_sink({size}, 1, "tcp://127.0.0.1:{port}", 100, False, -1)
graph.connect(source, blocks.throttle({size}, 1e6), sink)
graph.run()
""") as sender:
        try:
            source = blocks.ZmqSource(address=port, pattern=ours, item=item)
            Flowgraph(source >> blocks.Head(count=50_000) >> blocks.RawSink(path="got")).run()
        finally:
            sender.kill()
    got = run_block(blocks.RawSource(path="got")).values / (size / 4) ** 0.5
    assert set(np.rint(np.diff(got)) % 1000) == {1}
