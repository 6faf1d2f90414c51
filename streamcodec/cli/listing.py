"""`streamcodec profiles` and `streamcodec blocks`."""

from typing import Annotated

import typer

from ..errors import unknown
from .display import table_text


def profiles() -> None:
    """List the shipped codes, and the noise at which each loses at most 1% of its frames."""
    from ..profiles import profile_names, resolve
    from ..theory import ebn0_from_snr, gap_db, to_db

    rows = [("profile", "bits/sample", "payload bytes", "samples", "gap dB", "Eb/N0 dB", "snr dB")]
    for name in profile_names():
        code = resolve(name)
        snr, rate = code.design_snr, code.true_rate
        levels = gap_db(snr, rate), ebn0_from_snr(snr, rate), to_db(snr)
        sizes = f"{rate:.3f}", str(code.payload_bytes), str(code.frame_samples)
        rows.append((name, *sizes, *(f"{level:.2f}" for level in levels)))  # type: ignore[arg-type]
    print(table_text(rows, "<>>>>>>"))


def blocks(
    name: Annotated[str | None, typer.Argument(help="A block to describe in full.")] = None,
) -> None:
    """List the blocks, or one block's ports and settings."""
    from ..runtime import reference
    from ..runtime.registry import installed_blocks

    known = installed_blocks()
    if name is None:
        rows = [(key, reference.summary(block)) for key, block in known.items()]
        print(table_text(rows, "<<"))
        return
    if not (block := known.get(name.lower())):
        raise unknown("block type", name, known)
    print(reference.description(block), reference.signature(block), sep="\n\n")
    if settings := reference.settings(block):
        print("\n" + table_text([("setting", "default", ""), *settings], "<<<"))
