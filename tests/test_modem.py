import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import need
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from sound import DATA, MEDIA, RATE, receive, send, through

from streamcodec import Signal, blocks, load_flowgraph
from streamcodec.cli.advice import advice
from streamcodec.dsp.interpolation import sample_at
from streamcodec.link import transfer
from streamcodec.link.assembly import Assembly, parse_frame
from streamcodec.phy.modes import burst_shape, find_mode, modes
from streamcodec.phy.waveform import LEVEL
from streamcodec.runtime import BlockError
from streamcodec.testing import run_block
from streamcodec.theory import to_db
from streamcodec.theory.selection import select_order

RNG = np.random.default_rng(1)


@pytest.mark.parametrize("name", modes())
@pytest.mark.parametrize(("size", "ppm"), [(0, 100), (6000, -300)])
def test_every_mode_works_at_its_snr(name, size, ppm):
    medium, snr = name.split("-")
    sound = through(send(name, DATA[:size]), snr_db=int(snr) + 0.3, ppm=ppm, **MEDIA[medium])
    assert receive(-0.05 * sound) == DATA[:size]


@pytest.mark.parametrize("name", modes())
def test_goodput_is_as_documented(name):
    table = (Path(__file__).parents[1] / "docs/performance.md").read_text("utf-8")
    documented = re.search(rf"^\| {name} \| ([\d,]+) \|", table, re.M)[1].replace(",", "")
    assert 8 * len(DATA) / (len(send(name)) / RATE) == pytest.approx(int(documented), abs=1)


@pytest.mark.parametrize("spare_db", [0, 10])
@pytest.mark.parametrize("mode", modes().values(), ids=modes())
def test_the_stated_variance_is_the_real_error(mode, spare_db):
    shape = mode.longest_burst
    source = blocks.BitSource(profile=shape.code, frames=shape.frames)
    sent = run_block(blocks.SparcEncoder(), run_block(blocks.RsEncoder(), run_block(source)))
    sound = run_block(blocks.Modulator(mode=mode.name), sent).values
    sound = through(sound, snr_db=mode.snr_db + spare_db, ppm=100, **MEDIA[mode.waveform.name])
    heard = run_block(blocks.Demodulator(), Signal(values=sound))
    ratios = np.square(heard.values - sent.values) / heard.noise_variance
    # With little noise, what remains is echoes at the band's edges, which few pilots see.
    assert abs(to_db(ratios.mean())) < (1 if spare_db else 0.5)
    if mode.waveform.name == "room":  # where carriers differ most, it holds for clean and poor
        thirds = np.array_split(ratios.ravel()[heard.noise_variance.argsort(axis=None)], 3)
        assert all(abs(to_db(third.mean())) < 0.5 for third in thirds)


def test_a_swaying_microphone_is_followed():
    sound = np.pad(send("handheld-10", DATA[:4000]), 100)
    instants = np.arange(len(sound))
    swayed = sample_at(sound, instants + 2.8 * np.sin(np.pi * instants / RATE))
    assert receive(through(swayed, snr_db=10, **MEDIA["handheld"])) == DATA[:4000]


def test_the_link_is_measured():
    link = blocks.Demodulator()
    sound = through(np.pad(send("wire-10"), (RATE, 0)), snr_db=25, ppm=-170)
    run_block(link, Signal(values=sound))
    result = link.result()
    assert (result.mode, result.fastest_mode) == ("wire-10", "wire-20")
    assert result.snr_db == pytest.approx(25, abs=0.7)
    assert result.clock_ppm == pytest.approx(-170, abs=0.5)
    assert result.first_burst_seconds == pytest.approx(1, abs=0.001)
    sound = send("room-10", b"")
    run_block(link, Signal(values=through(sound + 0.3 * np.roll(sound, 4800), snr_db=20)))
    assert link.result().echo_seconds == pytest.approx(0.1, abs=0.01)
    assert link.result().fastest_mode.startswith(("room", "handheld"))


@pytest.mark.parametrize("kind", ["zero", "cut", "insert"])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.48, 0.5])
def test_repair_frames_replace_what_a_dropout_takes(kind, share):
    sound = send("wire-30", repair=100)
    dropouts = [(share * len(sound) / RATE, 0.05)]
    assert receive(through(sound, snr_db=40, dropouts=dropouts, dropout_kind=kind)) == DATA


def test_a_long_transfer_survives_a_dropout_with_no_options():
    data = DATA * 10
    sound = send("wire-10", data)
    assert len(send("wire-10", data, repair=0)) > 0.85 * len(sound) > 0.85 * 30 * RATE
    assert receive(np.delete(sound, slice(9 * RATE, 9 * RATE + 2400))) == data


def test_hearings_add_up():
    sound = send("wire-20", DATA * 4, repeat=2, lead_in=0.3)
    assert receive(sound[len(sound) // 5 : -len(sound) // 5]) == DATA * 4


def test_a_sender_may_start_again_with_another_file():
    first = send("wire-20", DATA * 3)
    assert receive(np.r_[first[: len(first) * 2 // 3], send("voice-20", b"second")]) == b"second"


def test_an_incomplete_file_keeps_its_name_free(cli):
    sound = send("wire-20", DATA * 3)
    soundfile.write("heard.wav", sound[: len(sound) * 2 // 3], RATE)
    errors = cli("receive", "out", "--wav", "heard.wav", status=1).errors
    partial = Path("out.partial").read_bytes()
    assert partial
    assert (DATA * 3).startswith(partial)
    assert f"missing bytes: {len(partial)} to 59999" in errors
    assert not Path("out").exists()
    assert cli("receive", "-", "--wav", "heard.wav", status=1).stdout == b""


def test_a_poor_link_gets_its_snr_and_a_mode_that_works(cli):
    soundfile.write("heard.wav", through(send("wire-50"), snr_db=13), RATE)
    errors = cli("receive", "out", "--wav", "heard.wav", status=1).errors
    assert "The SNR was 1" in errors
    assert "--mode wire-10" in errors
    assert sorted(os.listdir()) == ["heard.wav", "in", "sent.wav"]


def hum(count):
    turns = 2 * np.pi * 50 * np.arange(count) / RATE
    return 0.1 * np.sin(turns) + 0.02 * np.sin(3 * turns) + 0.003 * np.sin(7 * turns)


def music(seconds):
    t = np.arange(RATE // 4) / RATE
    notes = [
        np.sin(2 * np.pi * f * t * (1 + t * RNG.integers(2)))
        for f in RNG.uniform(100, 4000, 4 * seconds)
    ]
    return 0.3 * np.concatenate([note * np.exp(-9 * t) for note in notes])


RECORDINGS = {
    "16 bits": lambda x: receive(x, subtype="PCM_16"),
    "24-bit flac": lambda x: receive(x, path="heard.flac", subtype="PCM_24"),
    "32 bits": lambda x: receive(x, subtype="PCM_32"),
    "right only": lambda x: receive(np.c_[RNG.normal(0, 0.3, len(x)), x]),
    "inverted": lambda x: receive(np.c_[x, -x]),
    "44.1 kHz": lambda x: receive(
        signal.resample_poly(
            x, 147, 160, window=signal.firwin(20_001, 1 / 160, window=("kaiser", 10))
        ),
        44_100,
    ),
    "192 kHz": lambda x: receive(signal.resample(x, 4 * len(x)), 192_000),
    "offset and hum": lambda x: receive(x / 2 + 0.2 + hum(len(x))),
    "after music": lambda x: receive(np.r_[music(20), x]),
    "not finite": lambda x: receive(np.r_[np.nan, np.inf, x]),
}


@pytest.mark.parametrize("form", RECORDINGS)
@pytest.mark.parametrize("mode", ["wire-50", "room-20"])
def test_ordinary_recordings_decode_like_clean_ones(form, mode):
    assert RECORDINGS[form](through(send(mode, DATA[:5000]), snr_db=53, ppm=40)) == DATA[:5000]


@pytest.mark.parametrize(
    ("mode", "above_db"),
    [(mode, 6) for mode in ("wire-10", "voice-10", "voice-0", "room-10")]
    + [(mode, 20) for mode in ("wire-10", "room-10", "handheld-10")],
)
@pytest.mark.parametrize("hertz", [[2345.6], [700, 1900.3]])
def test_steady_tones_above_the_signal_are_notched_out(mode, above_db, hertz):
    medium, snr = mode.split("-")
    sound = through(np.pad(send(mode, DATA[:3000]), 9000), snr_db=int(snr) + 2, **MEDIA[medium])
    tones = np.sin(2 * np.pi * np.outer(hertz, np.arange(len(sound))) / RATE).sum(axis=0)
    assert receive(0.1 * (sound + LEVEL * 2**0.5 * 10 ** (above_db / 20) * tones)) == DATA[:3000]


def test_pipes_at_both_ends_and_through_sox(cli):
    need(shutil.which("sox"), "sox")
    wav = cli("send", "-", "--mode", "WIRE-30", "--wav", "-", stdin=DATA).stdout
    command = [
        "sox",
        "-V0",
        "--ignore-length",
        "-",
        "-t",
        "wav",
        "-c",
        "2",
        "-",
        "gain",
        "-3",
        "rate",
        "96k",
    ]
    piped = subprocess.run(command, input=wav, capture_output=True, check=True).stdout
    assert cli("receive", "-", "--wav", "-", stdin=piped).stdout == DATA


@pytest.mark.slow
def test_each_failure_names_its_cause(cli):
    Path("text.wav").write_text("not sound")
    assert "not a sound file" in cli("receive", "out", "--wav", "text.wav", status=2).errors
    for sound, rate, status, message in [
        (np.zeros(RATE), RATE, 1, "all zeros"),
        (np.r_[music(5), RNG.normal(0, 0.1, RATE)], RATE, 1, "no transmission"),
        (np.ones(100), 4000, 2, "sample rate of 4000"),
    ]:
        soundfile.write("heard.wav", sound, rate)
        assert message in cli("receive", "out", "--wav", "heard.wav", status=status).errors
    errors = cli("send", "text.wav", "--mode", "rom-10", "--wav", "x.wav", status=2).errors
    assert "Did you mean 'room-10'" in errors
    assert "yaml" not in errors
    assert sorted(os.listdir()) == ["heard.wav", "text.wav"]


def frames_of(data, repair):
    Path("in").write_bytes(data)
    return run_block(blocks.TransferSource(path="in", mode="room-0", repair=repair))


@given(st.integers(0, 300_000), st.sampled_from([0, 10, 200]), st.integers(0, 99))
def test_any_frames_will_do_if_there_are_enough(length, repair, seed):
    data, rng = (DATA * 15)[:length], np.random.default_rng(seed)
    parsed = [parse_frame(frame) for frame in frames_of(data, repair).values]
    whole = parsed[0][0]
    assembly = Assembly(whole)
    for first in range(0, len(parsed), whole.group_frames):
        for index in first + rng.permutation(whole.group_frames)[: whole.data_frames]:
            assembly.add(*parsed[index][1:])
    assert assembly.hash_holds()
    assert b"".join(piece for _, piece in assembly.pieces()) == data
    assembly.close()


def test_frames_that_lie_give_no_file():
    frames = frames_of(DATA, 0)
    frames.values[1, 100] ^= 1
    with pytest.raises(BlockError, match="hash does not hold"):
        run_block(blocks.TransferSink(path="out"), frames)
    assert not Path("out").exists()


@given(*(st.sampled_from([0, 1, 3, 1024, 2**bits - 1]) for bits in (64, 16, 16, 32)))
def test_no_frame_header_asks_for_unbounded_work(length, data, repair, index):
    header = transfer.FRAME_HEADER.pack(0, length, data, repair, index)
    if parsed := parse_frame(np.frombuffer(header + bytes(100), np.uint8)):
        assert length <= 2**32
        assert 0 < data <= data + repair <= 1024
        assembly = Assembly(parsed[0])
        assembly.add(*parsed[1:])
        assembly.close()


def test_every_burst_length_has_a_code_that_fits():
    for mode in modes().values():
        waveform = mode.waveform
        for symbols in range(waveform.fewest_symbols, waveform.most_symbols + 1):
            shape = burst_shape(mode, symbols)
            assert shape.code.payload_bytes % 2 == 0
            nominal = mode.rate * shape.code.frame_samples / 8
            # Less the CRC, and rounded down to whole tiles.
            assert -1 < nominal - 4 - shape.code.payload_bytes < 16
            assert (
                shape.frames * shape.code.frame_samples + waveform.header_samples
                <= symbols * waveform.slots
            )


def test_the_shipped_simulation_counts_a_lost_burst():
    assert load_flowgraph("audio", frames=3).run()["ber"].frame_errors == 0
    assert load_flowgraph("audio", frames=3, snr_db=-20).run()["ber"].frame_errors == 3
    assert find_mode("Room-10").snr_db == 10


def test_interpolation_is_exact_in_the_band():
    instants = RNG.uniform(100, 900, 500)
    wave = np.sin(0.86 * np.pi * np.arange(1000))
    assert sample_at(wave, instants) == pytest.approx(np.sin(0.86 * np.pi * instants), abs=1e-4)
    assert not sample_at(wave, np.array([-5, np.nan, 1e30, 999])).any()


def test_model_selection_finds_the_true_order():
    power = RNG.normal(size=2000) ** 2 + 50 * (np.arange(2000) < 40)
    assert select_order(np.cumsum(power[::-1])[::-1][:1500], 2000) == pytest.approx(40, abs=2)


def test_a_recording_too_slow_for_the_mode_says_so(cli):
    soundfile.write("heard.wav", signal.resample_poly(send("wire-20"), 1, 2), 24_000)
    assert "cuts off the band" in cli("receive", "out", "--wav", "heard.wav", status=1).errors


@pytest.mark.parametrize(
    ("sent", "snr", "band", "better"),
    [
        ("voice-20", 14, (300, 3400), "voice-10"),
        ("room-0", 15, (300, 3400), "voice-10"),
        ("voice-10", 25, (300, 2700), "voice-0"),
    ],
)
def test_the_advice_after_a_failure_works(sent, snr, band, better):
    with pytest.raises(BlockError) as failure:
        receive(through(send(sent, DATA[:99]), snr_db=snr, band=band))
    assert advice(failure.value.results).endswith(f"--mode {better}.")
    assert receive(through(send(better, DATA[:99]), snr_db=snr, band=band)) == DATA[:99]


def test_clipping_is_named_at_any_sample_rate():
    sound = 9 * signal.resample_poly(send("voice-20", b""), 1, 6)
    with pytest.raises(BlockError) as failure:
        receive(sound.clip(-1, 1), 8000)
    assert "Turn the volume down" in advice(failure.value.results)


@pytest.mark.parametrize("mode", modes().values(), ids=modes())
def test_from_30_seconds_there_is_repair_and_it_costs_at_most_15_percent(mode):
    for seconds in np.arange(20, 70, 0.25):
        length = int(mode.bit_rate * seconds / 8)
        default, bare = (transfer.Plan.make(mode, length, repair) for repair in (None, 0))
        if default.seconds >= 30:
            assert default.repair_bursts
            assert bare.seconds >= 0.85 * default.seconds
