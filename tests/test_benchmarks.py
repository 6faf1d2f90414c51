"""The benchmarks' own instruments. Nothing here is timed."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
RATE = 48_000


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/[a-z]*.py")), ids=lambda p: p.name)
def test_every_benchmark_finds_what_it_imports(path):
    assert import_module(f"benchmarks.{path.stem}").__doc__


@pytest.mark.parametrize(("snr_db", "ppm"), [(0, 100), (80, -300)])
def test_the_channel_gives_the_snr_and_the_clock_offset_that_it_is_asked_for(snr_db, ppm):
    from benchmarks.channel import Channel

    tone = np.sin(2 * np.pi * 20_000 * np.arange(3 * RATE) / RATE)
    heard = Channel(seed=1, snr_db=snr_db, ppm=ppm).apply(tone)[3 * RATE // 2 :][:RATE]
    phase = 2 * np.pi * 20_000 / (1 + ppm * 1e-6) * np.arange(RATE) / RATE
    fit, (error,), *_ = np.linalg.lstsq(np.c_[np.sin(phase), np.cos(phase)], heard, rcond=None)
    assert 10 * np.log10(fit @ fit / 2 / (error / RATE)) == pytest.approx(snr_db, abs=0.2)


def test_the_baseline_keeps_its_sides_apart_and_marks_a_loss_of_over_five_per_cent():
    from benchmarks.baseline import compared, in_turns

    pairs = in_turns({"release": 2.0, "today": 2.12}.get, ["release", "today"], 9)
    assert compared([*pairs, [9.0, 2.0]]) == (2.0, 2.12, "1.060 (1.06 to 1.06), worse")
    assert "worse" not in compared([[2.0, 2.08]])[2]
