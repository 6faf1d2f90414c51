"""Recordings in which several channels hear the same bursts."""

import numpy as np
import pytest
from sound import DATA, RATE, receive, send, through

from streamcodec import Signal, blocks
from streamcodec.codec import Codec
from streamcodec.runtime import BlockError
from streamcodec.testing import run_block


def side_by_side(*channels):
    longest = max(map(len, channels))
    return np.stack([np.pad(channel, (0, longest - len(channel))) for channel in channels], axis=1)


def whistling(sound):
    """Tones that come and go, so that the chirp does not show them."""
    t = np.arange(len(sound)) / RATE
    tones = sum(np.sin(2 * np.pi * hz * t) for hz in 48_000 / 4096 * np.arange(100, 1700, 200))
    return sound + 0.05 * tones * (t > 0.2)


SPOILT = {
    "muffled": lambda x: 0.1 * through(x, snr_db=45, band=(0, 12_000), seed=1),
    "whistling": lambda x: whistling(through(x, snr_db=45, seed=1)),
    "interrupted": lambda x: through(x, snr_db=45, dropouts=[(0.5, 0.3)], seed=1),
    "late and muffled": lambda x: through(np.pad(x, (9000, 0)), snr_db=45, band=(0, 12_000)),
}


@pytest.mark.slow
@pytest.mark.parametrize("flaw", SPOILT)
def test_a_channel_that_decodes_alone_is_not_outshone(flaw):
    sound = send("wire-20")
    spoilt, good = SPOILT[flaw](sound), through(sound, snr_db=20.3)
    with pytest.raises(BlockError):
        receive(spoilt)
    assert receive(side_by_side(spoilt, good)) == DATA
    assert receive(side_by_side(good, 0 * good, spoilt, spoilt)) == DATA


def test_each_burst_may_come_from_another_channel():
    sound = send("wire-20", DATA * 3)
    left, right = (through(sound, snr_db=30, dropouts=[(at, 0.5)], seed=at) for at in (1, 3))
    assert receive(side_by_side(left, right)) == DATA * 3


@pytest.mark.parametrize("mode", ["wire-20", "room-20"])
@pytest.mark.parametrize("delay", [0, 3000, 33_000])
def test_frames_come_once_and_in_order(mode, delay):
    sound = send(mode, DATA * 3)
    late = through(np.pad(sound, (delay, 0)), snr_db=40, seed=1)
    both = Signal(values=side_by_side(through(sound, snr_db=25), late))
    alone = run_block(blocks.Demodulator(), Signal(values=sound))
    assert len(alone) > 1
    assert list(run_block(blocks.Demodulator(), both, batch=2048).numbers) == list(alone.numbers)


ALIKE = {
    "copies": lambda x: (through(x, snr_db=20), -0.3 * through(x, snr_db=20)),
    "noise of their own": lambda x: [through(x, snr_db=20, seed=seed) for seed in (1, 2)],
    "noise partly shared": lambda x: [
        through(through(x, snr_db=28), snr_db=32, seed=seed) for seed in (1, 2)
    ],
    "too noisy alone": lambda x: [through(x, snr_db=17.5, seed=seed) for seed in (1, 2)],
}


@pytest.mark.parametrize("kind", ALIKE)
def test_channels_that_are_alike_are_decoded_once(kind, monkeypatch):
    channels, decode = side_by_side(*ALIKE[kind](send("wire-20"))), Codec.decode

    def headers_only(codec, *arguments, **options):
        assert codec.code.sections == 16
        return decode(codec, *arguments, **options)

    monkeypatch.setattr(Codec, "decode", headers_only)
    assert receive(channels) == DATA
