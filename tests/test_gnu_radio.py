import os
import subprocess
from pathlib import Path

import gnu_radio
import numpy as np
import pytest
from helpers import need

from streamcodec import Flowgraph, blocks, load_flowgraph
from streamcodec.testing import run_block

DATA = np.random.default_rng(0).bytes(123_457)


@pytest.fixture(autouse=True)
def installed(in_scratch_folder):
    need(gnu_radio.PYTHON.exists(), "GNU Radio: see .ci/run")
    Path("in.bin").write_bytes(DATA)


def test_companion_compiles_the_example_and_a_file_crosses_its_noise(cli, tmp_path):
    home = os.environ | {"HOME": str(tmp_path)}
    cli("companion", env=home)
    grcc = [gnu_radio.PYTHON, "/usr/bin/grcc", ".grc_gnuradio/streamcodec_example.grc", "-o", "."]
    subprocess.run(grcc, env=home, check=True, timeout=90)
    subprocess.run([gnu_radio.PYTHON, "streamcodec_example.py"], check=True, timeout=90)
    assert Path("out.bin").read_bytes() == DATA


@pytest.mark.parametrize(
    ("item", "size", "name"), [("float", 4, "a.f32"), ("complex", 8, "a.cf32")]
)
@pytest.mark.parametrize("length", [0, len(DATA)])
def test_its_encoder_writes_what_our_decoder_reads(item, size, name, length):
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
    assert Path("out").read_bytes() == DATA[:length]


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
