"""python -m benchmarks.chart: redraw docs/figures/profiles.png from the tables in profiles.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
OURS, PEERS = "#0b62a4", "#c8501e"
# Points by which a label moves up, where it would cover another.
NUDGES = {"`quick-1`": 4, "5G LDPC, srsRAN": -5, "DVB LDPC, xdsopl": 4, "5G LDPC, FlexRAN": -3}


def table(heading):
    """The cells of the first table under a heading, without the row of dashes."""
    text = (DOCS / "profiles.md").read_text(encoding="utf-8").partition(f"# {heading}\n")[2]
    head, _, *rows = re.search(r"^(\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in (head, *rows)]


def curve(axes, name, label, points):
    """Our names are in backticks. The label follows the last point."""
    ours = name.startswith("`")
    colour = OURS if ours else PEERS
    x, y = zip(*[(float(x), float(y)) for x, y in points if y], strict=True)
    axes.plot(x, y, "o-" if ours else "s--", color=colour, markersize=5, linewidth=1.2)
    place = {"xytext": (7, NUDGES.get(name, 0)), "textcoords": "offset points", "va": "center"}
    axes.annotate(label.replace("`", ""), (x[-1], y[-1]), color=colour, **place)


def draw_gaps(axes):
    (_, _, *rates), *rows = table("Distance from the limit")
    for name, frame, *gaps in rows:
        if "exact" not in name:  # it would hide the end of `packet`
            curve(axes, name, f"{name}, {frame}", zip(rates, gaps, strict=True))
    axes.set_xticks(list(map(float, rates)), rates)
    axes.set(xlim=(0.4, 4.8), ylim=(0.4, 3.3), title="Distance from the limit (lower is better)")
    axes.set(xlabel="rate, bits a sample", ylabel="gap to Shannon's limit, dB")


def draw_speeds(axes, rate):
    head, *rows = table("Speed")
    wider_gaps = [cell.split()[1] for cell in head[4:]]
    for name, its_rate, gap, *speeds in rows:
        if its_rate == rate:
            curve(axes, name, name, zip([gap, *wider_gaps], speeds, strict=True))
    axes.set(yscale="log", xlim=(0.7, 4.5), ylim=(3.3, 480), xticks=[1, 1.5, 2, 2.5, 3])
    axes.set_yticks(ticks := [5, 10, 20, 50, 100, 200], map(str, ticks))
    axes.minorticks_off()
    axes.set(xlabel="gap to Shannon's limit, dB", ylabel="Mbit/s on one Zen 5 core")
    axes.set_title(f"Decoding speed at rate {rate} (higher is better)")


if __name__ == "__main__":
    figure = Figure((11.5, 7.5), dpi=100, layout="constrained")
    panels = figure.subplot_mosaic([["gaps", "1"], ["gaps", "1.5"]], width_ratios=[1.25, 1])
    draw_gaps(panels["gaps"])
    for rate in "1", "1.5":
        draw_speeds(panels[rate], rate)
    for axes in panels.values():
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle("streamcodec's profiles (blue circles) and LDPC codes (orange squares)")
    figure.savefig(DOCS / "figures/profiles.png")
