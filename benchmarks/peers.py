"""Inside and beside GNU Radio, over ZeroMQ, and what `--watch` costs."""

import os
import pty
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from streamcodec import Codec, Flowgraph, blocks
from tests import gnu_radio

from .common import SEED, best_seconds, header, row
from .jobs import noisy_frames

INSIDE = """
from streamcodec import Codec, load_flowgraph
from streamcodec.gnuradio.blocks import Decoder
open("{0}/in", "wb").write(np.random.default_rng(1).bytes(4_000_000))
load_flowgraph("encode", input="{0}/in", output="{0}/a.f32").run()
codec, samples = Codec(), np.fromfile("{0}/a.f32", "f4")
samples += np.random.default_rng(2).normal(0, 0.438, len(samples))
samples.tofile("{0}/a.f32")
frames = samples.reshape(-1, codec.frame_samples)
codec.decode(frames[:1])
for threads in 1, 2:
    began = time.perf_counter()
    codec.decode(frames, threads=threads)
    alone = time.perf_counter() - began
    graph, decoder = gr.top_block(), Decoder(threads=threads)
    graph.connect(blocks.file_source(4, "{0}/a.f32", False), decoder, blocks.null_sink(1))
    began = time.perf_counter()
    graph.run()
    assert decoder.complete
    print(threads, 32 / alone, 32 / (time.perf_counter() - began))
"""
VITERBI = """
from gnuradio import fec
code = fec.cc_decoder.make(8192, 7, 2, [79, 109], 0, -1, fec.CC_STREAMING, False)
symbols = blocks.vector_source_b(np.random.default_rng(0).integers(0, 256, 2**16).tolist(), True)
graph.connect(symbols, blocks.head(1, 10**8), fec.decoder(code, 1, 1), blocks.null_sink(1))
began = time.perf_counter()
graph.run()
print(50 / (time.perf_counter() - began))
"""


def quickest():
    codec = Codec("quick-1")
    payloads, samples, variance = noisy_frames(codec, codec.code.gap_db, 1000, SEED)
    return payloads.size * 8e-6 / best_seconds(lambda: codec.decode(samples, variance, 1))[0]


def zeromq(sender, receiver, samples=10**9):
    port = gnu_radio.free_port()
    out = blocks.NullSource(samples=samples, batch=2**18) >> blocks.ZmqSink(
        address=port, pattern=sender
    )
    back = blocks.ZmqSource(address=port, pattern=receiver) >> blocks.Head(count=samples)
    graph = Flowgraph(out, back >> blocks.NullSink())
    return samples / best_seconds(graph.run, repeats=1)[0] / 1e6


def on_terminal(*arguments):
    screen, terminal = pty.openpty()

    def drain():
        with suppress(OSError):
            while os.read(screen, 2**16):
                pass

    threading.Thread(target=drain, daemon=True).start()
    command = [
        sys.executable,
        "-m",
        "streamcodec",
        "run",
        "awgn",
        "--set",
        "frames=15000",
        *arguments,
    ]
    subprocess.run(
        command, stdout=terminal, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)


def main(options):
    if gnu_radio.PYTHON.exists():
        header("threads", "Codec.decode, Mbit/s", "inside GNU Radio", "ratio")
        with tempfile.TemporaryDirectory() as folder:
            for line in gnu_radio.output(gnu_radio.start(INSIDE.format(Path(folder)))).splitlines():
                threads, alone, inside = map(float, line.split())
                row(threads, alone, inside, inside / alone)
        viterbi = float(gnu_radio.output(gnu_radio.start(VITERBI)))
        print()
        header("quick-1, Mbit/s", "GNU Radio's Viterbi decoder")
        row(quickest(), viterbi)
        print()
    header("PUSH/PULL, MS/s", "PUB/SUB, MS/s")
    row(zeromq("push", "pull"), zeromq("pub", "sub"))
    print()
    plain, watched = best_seconds(on_terminal, lambda: on_terminal("--watch"), repeats=2)
    header("`run awgn`, s", "with `--watch`", "extra")
    row(plain, watched, f"{watched / plain - 1:+.1%}")
