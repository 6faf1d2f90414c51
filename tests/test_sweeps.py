import csv
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from cluster import dask_cluster
from helpers import SMALL, batches
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

from streamcodec import Block, Flowgraph, InputError, Samples, blocks, theory
from streamcodec.cli.app import app
from streamcodec.cli.ber import parse_values
from streamcodec.codes.profiles import profile_text
from streamcodec.lab import Sweep, plot
from streamcodec.lab.result_file import ResultFile
from streamcodec.support import stopwatch
from streamcodec.testing import run_block
from streamcodec.theory.intervals import bursty_interval, proportion_interval
from streamcodec.theory.rows import Row, totals, without_repeats
from streamcodec.theory.tally import Tally
from streamcodec.views import curves
from streamcodec.views.canvas import picture


def measure(subject=SMALL, values=(3,), swept="gap_db", params=None, **rules):
    with Sweep(**rules) as sweep:
        return sweep.curve(subject, swept, values, params)


def tally(*arguments, **rules):
    return measure(*arguments, **rules)[0].total.tally


def compared(middle, profile="block-1"):
    source, ber = blocks.BitSource(profile=profile), blocks.BerSink()
    return Flowgraph(source >> middle >> ber, source >> ber.reference)


def within(interval, truth):
    """The interval at half again its width, so that a fixed seed is no gamble."""
    slack = (interval[1] - interval[0]) / 4
    return interval[0] - slack <= truth <= interval[1] + slack


@pytest.mark.parametrize(("bits", "ebn0"), [(1, 0), (1, 7), (2, 8), (3, 2)])
def test_uncoded_pam_matches_its_closed_form(bits, ebn0):
    counts = tally("pam", [ebn0], "ebn0_db", {"bits": bits}, max_errors=300)
    assert within(counts.bit_error_interval, theory.pam_bit_error_rate(ebn0, bits))
    assert theory.pam_bit_error_rate(ebn0, 1) == pytest.approx(
        stats.norm.sf((2 * 10 ** (ebn0 / 10)) ** 0.5)
    )


def test_bpsk_in_rayleigh_fading_matches_its_closed_form():
    link = blocks.RayleighFading() >> blocks.Awgn(snr=1)
    counts = tally(
        compared(blocks.PamModulator() >> link >> blocks.PamDemodulator()), [10], "ebn0_db"
    )
    assert within(counts.bit_error_interval, (1 - (10 / 11) ** 0.5) / 2)


def test_reed_solomon_matches_the_binomial_tail():
    code = {"sections": 255, "parity": 16, "rate": 1, "gap_db": 3}
    graph = compared(
        blocks.RsEncoder() >> blocks.SymbolErrors(probability=0.02) >> blocks.RsDecoder(), code
    )
    counts = tally(graph, [], max_errors=400)
    assert within(counts.frame_error_interval, stats.binom.sf(8, 255, 0.02))
    assert counts.undetected_errors == 0


@pytest.mark.parametrize(("burst_chance", "bit_chance"), [(1, 0.002), (0.1, 0.2), (0.02, 0.3)])
def test_intervals_cover_the_truth_about_95_times_in_100(burst_chance, bit_chance):
    rng = np.random.default_rng(0)
    errors = rng.binomial(1000, bit_chance, (2000, 500)) * (rng.random((2000, 500)) < burst_chance)
    bits = np.array([bursty_interval(e.sum(), e @ e, 500_000, 500) for e in errors])
    frames = np.array([proportion_interval(np.count_nonzero(e), 500) for e in errors])
    lost = burst_chance * (1 - (1 - bit_chance) ** 1000)
    for (low, high), truth in (bits.T, burst_chance * bit_chance), (frames.T, lost):
        assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.97


def test_impairments_do_what_they_say():
    samples = batches(frames=300)[2]
    erased = run_block(blocks.BurstErasures(share=0.3, length=20), samples)
    assert np.isinf(erased.noise_variance).mean() == pytest.approx(0.3, abs=0.02)
    hit = run_block(blocks.ImpulsiveNoise(probability=0.01, power_db=20), samples)
    assert np.mean((hit.values - samples.values) ** 2) == pytest.approx(1, rel=0.1)
    samples = run_block(blocks.Awgn(snr=100), samples)
    rounded = run_block(blocks.Quantiser(bits=8, full_scale=8), samples)
    assert np.mean((rounded.values - samples.values) ** 2) == pytest.approx(
        1 / 16**2 / 12, rel=0.02
    )
    assert abs(run_block(blocks.Clipper(level=1.5), samples).values).max() == 1.5
    faded = run_block(blocks.Awgn(gap_db=9), run_block(blocks.RayleighFading(block=3), samples))
    assert (faded.gain[:, 0] == faded.gain[:, 2]).all()
    assert run_block(blocks.RsDecoder(), run_block(blocks.SoftDecoder(), faded)).ok.all()


def test_a_point_stops_on_the_same_frame_with_any_workers():
    one, four = (measure(max_errors=400, workers=count)[0] for count in (1, 4))
    assert one.total.tally == four.total.tally != tally(max_errors=400, seed=1)
    assert (one.stopped, one.total.tally.frame_errors) == ("errors", 400)
    assert tally(max_frames=one.total.tally.frames - 1, max_errors=400).frame_errors == 399


def test_the_other_stopping_rules():
    assert [p.stopped for p in measure(values=[0, 9, 12], max_frames=200, min_fer=0.1)] == [
        "errors",
        "frames",
    ]
    assert measure(values=[9], max_seconds=0.05)[0].stopped == "time"


@pytest.mark.slow
def test_a_sweep_resumes_wherever_a_crash_cut_its_file():
    expected = tally(max_errors=60)
    for errors in 20, 40, 60:
        assert tally(max_errors=errors, out="a.csv").frame_errors == errors
    whole = Path("a.csv").read_bytes()
    assert tally(max_errors=60, out="a.csv") == expected
    assert Path("a.csv").read_bytes() == whole
    for length in [*range(0, len(whole), 13), *range(len(whole) - 5, len(whole))]:
        Path("b.csv").write_bytes(whole[:length])
        assert tally(max_errors=60, out="b.csv") == expected
        with open("b.csv") as file:
            assert sum(int(row["frames"]) for row in csv.DictReader(file)) == expected.frames


def test_files_merge_and_shared_frames_count_once():
    tally(max_frames=30, out="a.csv")
    tally(max_frames=70, out="a.csv")
    longest, other = tally(max_frames=90, out="b.csv"), tally(max_frames=11, seed=5, out="b.csv")
    Path("both.csv").write_text(Path("a.csv").read_text() + Path("b.csv").read_text())
    assert [row.tally for row in totals(ResultFile(Path("both.csv")).rows)] == [longest + other]


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n", bytes(9)])
def test_joined_files_open_wherever_a_crash_cut_one(ending):
    rows = [Row("k", 'é, "x" a=1', seed, 0, Tally(9 + seed), ebn0_db=-1.5) for seed in range(3)]
    for row, name in zip(rows, "aab", strict=True):
        ResultFile(Path(name), create=True).append(row)
    first, second = Path("a").read_bytes(), Path("b").read_bytes()
    for length in range(1, len(first) + 1):
        cut = first[:length] + ending
        whole = [row.tally for row in rows[: cut.count(b",v1")]]
        for joined in cut + second, second + cut, cut + cut + second:
            Path("both").write_bytes(joined)
            found = [row.tally for row in without_repeats(ResultFile(Path("both"), True).rows)]
            assert sorted(found, key=lambda tally: tally.frames) == [*whole, rows[2].tally]


def test_a_damaged_row_is_not_mistaken_for_a_cut_one_nor_a_users_column_for_either():
    counts = tally(max_frames=3, out="a.csv")
    text = Path("a.csv").read_text()
    Path("b.csv").write_text("".join(f"note,{line}" for line in text.splitlines(True)))
    assert ResultFile(Path("b.csv")).rows[0].tally == counts
    for damaged, cause in (
        (text.replace(",v1\n", ",v2"), "later"),
        (text.replace(",3,", ",x,"), "number"),
    ):
        for joined in damaged, damaged + text:
            Path("b.csv").write_text(joined)
            with pytest.raises(InputError, match=cause):
                ResultFile(Path("b.csv"), create=True)
            assert Path("b.csv").read_text() == joined


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_no_frame_counts_twice(spans):
    kept = without_repeats(Row("k", "n", 0, first, Tally(count)) for first, count in spans)
    frames = [n for row in kept for n in range(row.first_frame, row.end_frame)]
    assert len(set(frames)) == len(frames) >= max((count for _, count in spans), default=0)


def test_the_key_follows_the_whole_problem():
    def key(*arguments, **rules):
        return measure(*arguments, max_frames=1, **rules)[0].total.key

    assert key() == key(seed=3, workers=1) == key(SMALL, [3.0])
    others = key(SMALL, [3.1]), key(replace(SMALL, seed=1)), key(params={"use_variance": False})
    assert len({key(), *others}) == 4


def test_a_file_survives_a_spreadsheet():
    counts = tally(values=[2.5], max_frames=20, out="a.csv")
    with open("a.csv") as file:
        rows = list(csv.reader(file))
    cells = [[name.upper() for name in rows[0]], [], [cell.replace(".", ",") for cell in rows[1]]]
    with open("b.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["My results"], *(row[::-1] for row in cells), [""] * 5]
        )
    assert tally(values=[2.5], max_frames=20, out="b.csv") == counts
    assert (
        tally(values=[2.5], max_frames=30, out="b.csv")
        == totals(ResultFile(Path("b.csv")).rows)[0].tally
    )
    Path("c.csv").write_text(
        Path("a.csv").read_text().replace(str(counts.bits), f'"{counts.bits:,}"')
    )
    assert ResultFile(Path("c.csv")).rows[0].tally == counts
    Path("c.csv").write_text(Path("a.csv").read_text().replace(str(counts.bits), "9.6E+03"))
    with pytest.raises(InputError, match=r"c\.csv:2: bits is 9\.6E\+03: a spreadsheet"):
        ResultFile(Path("c.csv"))


def test_another_file_is_left_alone_and_names_stay_text():
    Path("notes.csv").write_text("my,notes")
    with pytest.raises(InputError, match="not a result file"):
        measure(out="notes.csv")
    assert Path("notes.csv").read_text() == "my,notes"
    ResultFile(Path("a.csv"), create=True).append(
        Row("k", "=$x^$", tally=Tally(1, bits=1), ebn0_db=1)
    )
    assert "\n'=$x^$," in Path("a.csv").read_text()
    assert ResultFile(Path("a.csv")).rows[0].name == "=$x^$"
    plot(["a.csv"], "a.svg")


def test_find_fer_agrees_with_theory():
    with Sweep(max_errors=300) as sweep:
        ebn0 = sweep.find_fer("pam", 0.3)
    assert 1 - (1 - theory.pam_bit_error_rate(ebn0, 1)) ** 8344 == pytest.approx(0.3, abs=0.05)


def test_values():
    assert parse_values("4:5:0.25") == [4, 4.25, 4.5, 4.75, 5]
    assert parse_values("0.3:0:-0.1") == [0.3, 0.2, 0.1, 0]
    assert parse_values("1, 2e-1,amp") == [1, 0.2, "amp"]
    for text in "4:3:1", "1:2:0", "0:1e9:1", "1:2:0,5", "", "a:b":
        with pytest.raises(InputError):
            parse_values(text)


@pytest.mark.slow
def test_the_command_line_sweeps_requires_replays_and_plots(cli):
    sweep = "ber", "block-1", "pam", "--ebn0", "3.1:4.1:1", "--max-frames", "60", "--out", "a.csv"
    points = json.loads(cli(*sweep, "--json").stdout)["points"]
    assert [point["frames"] for point in points] == [60] * 4
    assert (
        "pam at ebn0_db 4.1 fails fer<0.5" in cli(*sweep, "--require", "fer<0.5", status=1).errors
    )
    cli("ber", "block-1", "--ebn0", "4.1", "--max-frames", "60", "--require", "fer<0.1")
    passed = min(set(range(60)) - set(points[0]["failed"]))
    for frame, lost in (points[0]["failed"][-1], 1), (passed, 0):
        replay = json.loads(
            cli("ber", "block-1", "--ebn0", "3.1", "--replay", frame, "--json").stdout
        )
        assert replay["ber"]["frame_errors"] == lost
        assert replay["steps"][0]["success"] < replay["steps"][-1]["success"]
    for ending, start in ("png", b"\x89PNG"), ("pdf", b"%PDF"):
        cli("plot", "a.csv", "--out", f"a.{ending}")
        assert Path(f"a.{ending}").read_bytes().startswith(start)


OWN_BLOCK = """\
from contextlib import contextmanager
from dataclasses import replace
import numpy as np
from streamcodec import Block, Samples
from scale import SCALE

class Hiss(Block):
    seed: int = 0

    def __enter__(self):
        self.rng = np.random.default_rng(self.seed)
        return self

    def process(self, signal: Samples) -> Samples:
        hiss = self.rng.normal(0, SCALE, signal.values.shape)
        return replace(signal, values=signal.values + hiss)
"""
OWN_FLOWGRAPH = """\
imports: [mine.py]
blocks: {bits: bit_source, send: pam_modulator, hiss: hiss, decide: pam_demodulator, ber: ber_sink}
connect: [bits >> send >> hiss >> decide >> ber, bits >> ber.reference]
"""


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_counts():
    Path("mine.py").write_text(OWN_BLOCK)
    Path("scale.py").write_text("SCALE = 0.25")
    Path("graph.yaml").write_text(OWN_FLOWGRAPH)
    rules = {"max_frames": 3000, "max_errors": 3000}
    local = measure("graph.yaml", [], **rules)[0].total
    assert within(local.tally.bit_error_interval, stats.norm.sf(4))
    with dask_cluster(2) as (address, workers):

        def kill_midway(points):
            if points[0].total.tally.frames > 1000:
                workers[0].kill()

        assert (
            tally("graph.yaml", [], scheduler=address, progress=kill_midway, **rules) == local.tally
        )
        assert tally(scheduler=address) == tally()
    Path("scale.py").write_text("SCALE = 0.255")
    assert measure("graph.yaml", [], max_frames=1)[0].total.key != local.key


@pytest.mark.slow
def test_a_cluster_without_workers_or_scheduler_ends_with_a_message(cli):
    with dask_cluster(0) as (address, _):
        sweep = "ber", "pam", "--ebn0", "3", "--scheduler", address, "--max-seconds", "1"
        assert "had no Dask workers for 1 s" in cli(*sweep, status=1).errors
    for stop in "terminate", "kill":
        with dask_cluster(1) as (address, processes):
            command = [sys.executable, "-m", "streamcodec", "ber", "pam", "--ebn0", "20"]
            command += ["--scheduler", address, "--max-seconds", "100", "--out", f"{stop}.csv"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sweep:
                results = Path(f"{stop}.csv")
                while sweep.poll() is None and not (
                    results.exists() and "v1" in results.read_text()
                ):
                    time.sleep(0.1)
                getattr(processes[-1], stop)()
                errors = sweep.communicate(timeout=60)[1]
        assert (sweep.returncode, errors) == (
            1,
            f"streamcodec: lost the Dask scheduler at {address}\n",
        )
        assert ResultFile(results).rows


def test_a_flowgraph_imports_from_its_folder_late_and_edits_start_a_new_curve():
    Path("lib").mkdir()
    Path("graph.py").write_text(
        "from streamcodec import load_flowgraph\n"
        "def flowgraph():\n    from lib.k import BITS\n    return load_flowgraph('pam', bits=BITS)"
    )
    rows = []
    for text in "BITS = 1", "BITS = 1 + 1":
        Path("lib/k.py").write_text(text)
        rows += [point.total for point in measure("graph.py", [1, 2], max_frames=1)]
    assert rows[0].curve == rows[1].curve != rows[2].curve == rows[3].curve


def test_blocks_that_share_a_seed_go_on_sharing_it():
    class Flip(Block):
        seed: int = 7

        def process(self, signal: Samples) -> Samples:
            signs = np.random.default_rng(self.seed).choice([-1, 1], signal.values.shape[1])
            return replace(signal, values=signal.values * signs)

    graph = compared(blocks.PamModulator() >> Flip() >> Flip() >> blocks.PamDemodulator())
    assert tally(graph, [], max_frames=5).frame_errors == 0


def test_what_the_sweep_would_overrule_or_delete_is_refused():
    with pytest.raises(InputError, match="sets 'ebn0'"):
        measure("pam", [4], "ebn0_db", {"ebn0": 9})
    with pytest.raises(InputError, match="same flowgraph"):
        measure("awgn", [1, 2], "seed")
    measure(max_frames=1, out="a.csv")
    noted = Path("a.csv").read_text() + "ran on the lab PC, 4 Jan"
    Path("a.csv").write_text(noted)
    with pytest.raises(InputError, match=r"a\.csv:3"):
        measure(out="a.csv")
    assert Path("a.csv").read_text() == noted


def test_each_subject_takes_the_parameters_that_it_has_and_the_table_fits(cli):
    sweep = ["ber", "block-1", "pam", "--ebn0", "3", "--max-frames", "9", "--set"]
    lines = cli(*sweep, "bits=2", env=os.environ | {"COLUMNS": "80"}).stdout.decode().splitlines()
    assert [line[:10].strip() for line in lines[1:]] == ["block-1", "pam bits=2"]
    assert max(map(len, lines)) <= 80
    assert "unknown parameter 'bts'" in cli(*sweep, "bts=2", status=2).errors


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_a_least_rate_leaves_out_only_cleaner_points():
    points = measure("pam", [12, 2, 14, 11.5], "ebn0_db", max_frames=20, min_fer=0.1)
    assert [point.total.value for point in points] == ["12", "2", "11.5"]


@pytest.mark.parametrize(
    "values", ["--ebn0 14,2", "--sweep ebn0=14,2", "--set ebn0=14 --sweep bits=1,4"]
)
def test_a_requirement_has_every_point_measured(values):
    done = command(
        f"ber pam {values} --max-frames 90 --min-fer 0.01 --min-ber 0.01 --require fer<0.05"
    )
    assert done.exit_code == 1
    assert "fails fer<0.05" in done.output


def test_a_requirement_fails_on_a_figure_that_no_sink_counts():
    Path("inner.yaml").write_text(
        "blocks: {source: symbol_source, hit: {type: symbol_errors, probability: $p},\n"
        "  sink: section_sink}\n"
        "params: {p: 1}\n"
        "connect: [source >> hit >> sink, source >> sink.reference]"
    )
    done = command("ber inner.yaml --sweep p=0.5 --max-frames 5 --require undetected<=0")
    assert done.exit_code == 1
    assert "undetected is not measured" in done.output
    with pytest.raises(InputError, match="no --require"):
        command("ber pam --ebn0 0 --replay 0 --require fer<0.1")


def test_compiling_is_not_run_time(monkeypatch):
    """Each compilation moves the clock on by an hour."""
    hours, clock = [], time.perf_counter
    monkeypatch.setattr(
        stopwatch, "time", SimpleNamespace(perf_counter=lambda: clock() + 3600 * len(hours))
    )

    class Late(Block):
        def process(self, signal: Samples) -> Samples:
            if 2 in signal.numbers:
                function = numba.njit(lambda: 0)
                compiler = function._compiler.compile
                function._compiler.compile = lambda *call: hours.append(1) or compiler(*call)
                function()
            return signal

    source, ber = blocks.BitSource(profile=SMALL, frames=9, batch=1), blocks.BerSink()
    sent = source >> blocks.RsEncoder() >> blocks.SparcEncoder() >> blocks.Throttle(sample_rate=1e6)
    received = sent >> Late() >> blocks.SoftDecoder() >> blocks.RsDecoder()
    graph = Flowgraph(received >> ber, source >> ber.reference, received >> blocks.DelaySink())
    began = stopwatch.run_time()
    results = graph.run()
    assert results["ber_sink"].seconds < 600
    assert results["delay_sink"].delay_seconds < 600
    assert results["ber_sink"].mbit_per_second > 9 * 8 * SMALL.payload_bytes / 600e6
    assert measure(graph, [], max_frames=9, max_seconds=600)[0].stopped == "frames"
    assert len(hours) == 2
    assert stopwatch.run_time() - began < 600


def test_headroom_counts_a_batch_from_its_last_frame(monkeypatch):
    monkeypatch.setattr("streamcodec.runtime.place.Place.now", lambda _: 11.0)
    payloads = batches(frames=10)[0]
    due = np.arange(10.0)[:, None] + [0, 1]
    timing = run_block(blocks.DelaySink(), replace(payloads, due=due))
    assert (timing.delay_seconds, timing.headroom) == pytest.approx((10, 0.9))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_results_go_through_a_pipe(cli, name):
    done = cli("ber", "pam", "--ebn0", "3,4", "--max-frames", "5", "--out", name)
    rows = csv.DictReader(done.stdout.decode().splitlines())
    assert [(row["value"], row["frames"]) for row in rows] == [("3", "5"), ("4", "5")]
    assert "FER" in done.errors
    if name == "-":
        cli("plot", "-", "--out", "a.svg", stdin=done.stdout)
        assert os.listdir() == ["a.svg"]


def test_no_output_replaces_an_input():
    measure(max_frames=1, out="results.png")
    Path("mine.py").write_text(OWN_BLOCK.replace("from scale", "import empty\nfrom scale"))
    Path("scale.py").write_text("SCALE = 0.25")
    Path("empty.py").touch()
    Path("graph.yaml").write_text(OWN_FLOWGRAPH)
    Path("mine.toml").write_text(profile_text(SMALL))
    os.link("empty.py", "link.csv")
    os.link("results.png", "link.png")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    for name in "graph.yaml", "empty.py", "link.csv":
        with pytest.raises(InputError, match="also in use"):
            measure("graph.yaml", [], out=name)
    with pytest.raises(InputError, match="also in use"):
        measure("mine.toml", out="mine.toml")
    for name in "results.png", "link.png":
        with pytest.raises(InputError, match="also in use"):
            plot(["results.png"], name)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_plot_shows_the_tables_limits_and_names_its_references(monkeypatch):
    drawn = []

    @contextmanager
    def kept(*arguments, **options):
        with picture(*arguments, **options) as panels:
            drawn.extend(panels)
            yield panels

    monkeypatch.setattr(curves, "picture", kept)
    noisy, clean = (
        p.total.tally for p in measure("pam", [7, 14], "ebn0_db", max_frames=50, out="a.csv")
    )
    assert noisy.bit_errors > 0 == clean.bit_errors
    plot(["a.csv"], "a.svg")
    for axes, interval in zip(
        drawn, (clean.bit_error_interval, clean.frame_error_interval), strict=True
    ):
        assert list(axes.containers[1].lines[0].get_ydata()) == [interval[1]]
    labels = [text.get_text() for text in drawn[0].figure.legends[0].get_texts()]
    assert labels[1:4] == [
        f"{name} on AWGN" for name in ("Shannon limit", "normal approximation", "uncoded PAM")
    ]
