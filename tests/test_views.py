"""Seeing a flowgraph: --watch, draw, and the plot sinks."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import sigmf
from helpers import need
from matplotlib.figure import Figure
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


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each picture that is saved, by its title."""
    found = {}
    monkeypatch.setattr(
        Figure,
        "savefig",
        lambda self, *_, **__: found.update({self.axes[0].get_title(): self.axes[0]}),
    )
    return found


@pytest.mark.parametrize("size", [1000, 125])
def test_a_recorded_tone_below_the_centre_is_drawn_there(drawn, size):
    np.exp(-2j * np.pi * 0.1 * np.arange(20_000)).astype("c8").tofile("a.sigmf-data")
    info = {"core:datatype": "cf32_le", "core:sample_rate": 1e6}
    sigmf.SigMFFile(data_file="a.sigmf-data", global_info=info).tofile("a.sigmf-meta")
    source = blocks.SigmfSource(path="a.sigmf-meta")
    spectrum = blocks.SpectrumSink(path="s.png", size=size, title="s")
    waterfall = blocks.WaterfallSink(path="w.png", size=size, title="w")
    Flowgraph(source >> spectrum, source >> waterfall).run()
    hz, power = drawn["s"].lines[0].get_data()
    assert hz[power.argmax()] == pytest.approx(-100e3, abs=0.51e6 / size)
    assert power[hz > 0].max() < power.max() - 60
    image = drawn["w"].images[0]
    left, right, seconds, _ = image.get_extent()
    at = left + (right - left) * (image.get_array()[0].argmax() + 0.5) / size
    assert (at, seconds) == pytest.approx((-100e3, 0.02), rel=0.051e2 / size)
    assert drawn["s"].get_xlim() == drawn["w"].get_xlim() == (-500e3, 500e3)


def test_the_first_lesson_moves_its_tone_and_filters_the_noise(drawn):
    load_flowgraph("tone", samples=100_000).run()
    (hz, before), (_, after) = (drawn[title].lines[0].get_data() for title in sorted(drawn))
    assert hz[[before.argmax(), after.argmax()]] == pytest.approx([5000, -3000], abs=47)
    assert np.median(before) == pytest.approx(0, abs=0.2)
    assert np.median(after[abs(hz) < 5000]) == pytest.approx(0, abs=0.2)
    assert after[abs(hz) > 7000].max() < -45
    assert Path("tone_filtered.png").exists()


def test_realtime_reports_delay_and_headroom():
    results = load_flowgraph(
        "realtime", profile="swift-1.5", gap=2, frames=3, sample_rate=4e6
    ).run()
    timing = results["timing"]
    assert (timing.frames, results["ber"].frame_errors) == (3, 0)
    assert timing.frame_seconds == pytest.approx(349_514 / 4e6, rel=1e-3)
    assert timing.delay_seconds > 0
    assert timing.headroom < 1
