"""Transfers delivered despite a fault. Dropouts have 10 dB to spare, and clock offsets 3 dB."""

from dataclasses import replace

import numpy as np

from streamcodec.phy.modes import modes

from .audio import channel_for, receive, send
from .channel import RATE, resample
from .common import SEED, header, row


def faults(name, mode, rooms):
    rng = np.random.default_rng(SEED)
    short, long = rng.bytes(20_000), rng.bytes(int(mode.bit_rate * 26.5 / 8))

    def heard(sound, run, spare=0, **changes):
        channel = channel_for(name, run, rooms)
        return replace(channel, snr_db=channel.snr_db + spare, **changes).apply(sound)

    def count(data, recordings, rate=RATE):
        return f"{sum(receive(sound, rate)[0] == data for sound in recordings)}/{len(recordings)}"

    def dropouts(sound):
        gaps = enumerate(("zero", "cut", "insert"), 2)
        return [heard(sound, run, 10, dropout=gap) for run, gap in gaps]

    plain, default, repaired = send(short, name), send(long, name), send(long, name, repair=30)
    cost = 1 - len(send(long, name, repair=0)) / len(default)
    whole = heard(repaired, 1, 10)
    boundary = int((mode.longest_burst.seconds - 0.2) * RATE)
    return (
        count(long, dropouts(default)),
        f"{cost:.0%} of {len(default) / RATE:.0f} s",
        count(long, [np.delete(whole, slice(at, at + RATE)) for at in (12_000, boundary)]),
        count(short, dropouts(send(short, name, repair=100))),
        count(short, [heard(plain, run, 3, ppm=ppm) for run, ppm in ((3, 300), (4, -300))]),
        count(short, [resample(heard(plain, 2), RATE, 44_100)], 44_100),
        count(short, [heard(plain, 1, peak=0.01)]) if mode.snr_db <= 20 else "",
    )


def main(options):
    header(
        "mode", "50 ms, no options", "at a cost of", "1 s, repair 30", "50 ms of 20 kB, repair 100",
        "±300 ppm", "44.1 kHz", "−40 dB",
    )  # fmt: skip
    for name, mode in modes().items():
        if name.startswith(options.only):
            row(name, *faults(name, mode, options.rooms))
