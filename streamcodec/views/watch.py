"""The table of `streamcodec run --watch`."""

from typing import TYPE_CHECKING

from .tables import table_text

if TYPE_CHECKING:
    from ..runtime.wiring import Wiring

_BAR = 20


def _short(count: float) -> str:
    scale, suffix = next(
        (s, x) for s, x in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if count >= s or s == 1
    )
    return f"{count / scale:.3g}{suffix}"


def watch_text(wiring: "Wiring", seconds: float) -> str:
    """Each block's speed, its share of the processor time, and the batches that wait for it."""
    total = sum(block.place.busy_seconds for block in wiring.order) or 1
    rows = [("block", "fed by", "values/s", "queue", "time", "")]
    for block in wiring.order:
        place = block.place
        feeds = [c.source.block for i, c in wiring.feeds.items() if i.block is block]
        share = place.busy_seconds / total
        counted = place if wiring.outputs[block] else feeds[0].place
        speed = _short(counted.values / (seconds or 1))
        queue = "+".join(str(len(waiting)) for waiting in place.queues)
        rows.append(
            (
                place.name,
                ", ".join(wiring.names[feed] for feed in feeds),
                speed,
                queue,
                f"{share:.0%}",
                "#" * round(_BAR * share),
            )
        )
    return table_text(rows, "<<>>><")
