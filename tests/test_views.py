"""Seeing a flowgraph: --watch, draw, and the plot sinks."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import need
from scipy import signal

from streamcodec import Flowgraph, blocks, load_flowgraph
from streamcodec.dsp.spectra import Spectrogram
from streamcodec.views import diagrams as drawing

HOSTILE = 'a"]; <b>x</b> & `#'


def hostile_wiring():
    return Flowgraph(blocks.NullSource(name=HOSTILE) >> blocks.NullSink()).wiring


def test_watch_lists_every_block(cli):
    table = cli("run", "awgn", "--watch", "--set", "frames=50").errors.splitlines()
    rows = {line.split()[0]: line for line in table if "%" in line}
    assert list(rows) == ["source", "outer", "inner", "channel", "soft", "correct", "ber"]
    assert "correct, source" in rows["ber"]


def test_mermaid(cli):
    assert b'b0 -->|"Payloads to reference"| b6' in cli("draw", "awgn").stdout
    assert drawing.mermaid(hostile_wiring()).splitlines()[1].count('"') == 2
    assert "<b>" not in drawing.mermaid(hostile_wiring())


def test_graphviz_reads_our_drawing_and_names_stay_text():
    need(shutil.which("dot"), "Graphviz")
    svg = subprocess.check_output(
        ["dot", "-Tsvg"], input=drawing.graphviz(hostile_wiring()), text=True
    )
    assert HOSTILE in [node.text for node in ElementTree.fromstring(svg).iter()]


def test_the_spectrum_is_welchs_in_bounded_memory():
    noise = signal.lfilter([1, 0.7], [1], np.random.default_rng(0).normal(size=64 * 3000)).astype(
        "f4"
    )
    spectra = Spectrogram(64)
    for piece in np.array_split(noise, 7):
        spectra.add(piece)
    welch = signal.welch(noise, nperseg=64, noverlap=0, detrend=False)[1] / 2
    assert spectra.mean_db()[1:-1] == pytest.approx(10 * np.log10(welch[1:-1]), abs=1e-3)
    assert spectra.rows_db().shape == (375, 33)


def test_realtime_reports_delay_and_headroom():
    results = load_flowgraph(
        "realtime", profile="swift-1.5", gap=2, frames=3, sample_rate=4e6
    ).run()
    timing = results["timing"]
    assert (timing.frames, results["ber"].frame_errors) == (3, 0)
    assert timing.frame_seconds == pytest.approx(349_514 / 4e6, rel=1e-3)
    assert timing.delay_seconds > 0
    assert timing.headroom < 1
