"""python -m benchmarks.chart: redraw docs/figures/profiles.png from the table in the docs."""

import re
from pathlib import Path

from streamcodec import theory
from streamcodec.pictures import picture
from streamcodec.profiles import resolve

DOCS = Path(__file__).parents[1] / "docs"
FAMILIES = "block", "packet", "quick", "fast", "swift", "stream", "deep"
# Name, gaps in dB, Mbit/s a core. Sources are in docs/profiles.md.
FIVE_G = 1.43, 1.37, 1.54, 1.71, 2.08
PEERS = [
    ("5G LDPC in C, 1 kB", FIVE_G, 3),
    ("5G LDPC in Sionna, 1 kB", FIVE_G, 0.04),
    ("SR-LDPC authors' code, 0.7 kB", [1.46], 0.0013),
    ("GNU Radio Viterbi (BER 3e-5)", [4], 90),
    ("sparc_public (section errors 6e-4)", [theory.gap_db(15, 1.05)], 0.084),
]
UNKNOWN_GAP = [("AFF3CT WiMAX LDPC", 14), ("GNU Radio LDPC", 0.34), ("GNU Radio polar list", 0.28)]

speeds = dict(
    re.findall(
        r"^\| (\w+-[\d.]+) \| [\d.]+ \| ([\d.]+) \| [\d.]+ \|",
        (DOCS / "performance.md").read_text(),
        re.M,
    )
)
with picture(DOCS / "figures/profiles.png", size=(10, 6.2)) as axes:
    for index, family in enumerate(FAMILIES):
        codes = {name: resolve(name) for name in speeds if name.startswith(family)}
        sizes = sorted({round(code.payload_bytes / 1024, 1) for code in codes.values()})
        points = [(code.gap_db, float(speeds[name])) for name, code in codes.items()]
        label = f"{family}, {' or '.join(f'{size:g}' for size in sizes)} kB"
        axes.plot(*zip(*points, strict=True), "o", color=f"C{index}", label=label)
        for code, point in zip(codes.values(), points, strict=True):
            axes.annotate(
                f"{code.rate:g}", point, (0, 5), textcoords="offset points", size=7, ha="center"
            )
    for name, gaps, speed in PEERS:
        axes.plot(gaps, [speed] * len(gaps), "x", color="0.3")
        axes.annotate(name, (max(gaps), speed), (4, 5), textcoords="offset points", size=8)
    for index, (name, speed) in enumerate(UNKNOWN_GAP):
        axes.axhline(speed, color="0.6", linestyle=":", linewidth=0.8)
        axes.text(
            0.51,
            speed,
            f"{name}, gap not measured",
            size=8,
            va="top" if index == 2 else "bottom",
        )
    axes.set(
        xscale="log", yscale="log", xlim=(0.5, 14), title="The number at each point is its rate"
    )
    axes.set(xlabel="gap to the Shannon limit, dB", ylabel="decoding, Mbit/s on one core")
    axes.set_xticks(ticks := [0.5, 0.7, 1, 1.5, 2, 3, 5, 9], map(str, ticks))
    axes.set_xticks([], minor=True)
    axes.legend(loc="lower right")
