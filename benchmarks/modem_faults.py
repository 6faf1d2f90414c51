"""Transfers delivered despite a fault. Dropouts have 10 dB to spare, and clock offsets 3 dB."""

import numpy as np

from streamcodec.modem.modes import modes

from .audio import channel, conditions, receive, send
from .common import SEED, header, row


def faults(name, mode):
    rng = np.random.default_rng(SEED)
    short, long = rng.bytes(20_000), rng.bytes(int(mode.bit_rate * 26.5 / 8))

    def heard(sound, run, spare=0, **changes):
        settings = conditions(name, run)
        return channel.apply(sound, **settings | {"snr": settings["snr"] + spare} | changes)

    def count(data, recordings, rate=48_000):
        return f"{sum(receive(sound, rate)[0] == data for sound in recordings)}/{len(recordings)}"

    def dropouts(sound):
        gaps = enumerate(("zero", "cut", "insert"), 2)
        return [heard(sound, run, 10, dropout=0.05, gap=gap) for run, gap in gaps]

    plain, default, repaired = send(short, name), send(long, name), send(long, name, repair=30)
    cost = 1 - len(send(long, name, repair=0)) / len(default)
    whole = heard(repaired, 1, 10)
    boundary = int((mode.longest_burst.seconds - 0.2) * 48_000)
    return (
        count(long, dropouts(default)),
        f"{cost:.0%} of {len(default) / 48_000:.0f} s",
        count(long, [np.delete(whole, slice(at, at + 48_000)) for at in (12_000, boundary)]),
        count(short, dropouts(send(short, name, repair=100))),
        count(short, [heard(plain, run, 3, ppm=ppm) for run, ppm in ((3, 300), (4, -300))]),
        count(short, [channel.resample(heard(plain, 2) / 32768, 48_000, 44_100)], 44_100),
        count(short, [heard(plain, 1, peak=0.01)]) if mode.snr_db <= 20 else "",
    )


def main(only):
    if not channel:
        return print("The independent channel is missing: set STREAMCODEC_SHARED.")
    header(
        "mode", "50 ms, no options", "at a cost of", "1 s, repair 30", "50 ms of 20 kB, repair 100",
        "±300 ppm", "44.1 kHz", "−40 dB",
    )  # fmt: skip
    for name, mode in modes().items():
        if name.startswith(only):
            row(name, *faults(name, mode))
