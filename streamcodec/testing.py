"""A contract test for blocks, ours and yours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .codes.streams import Payloads, Samples, Symbols
from .runtime import Block, Flowgraph
from .runtime.items import Item
from .support.arrays import real_rows, whole_number_rows


def _replay(items: Sequence[Item]) -> Block:
    class Replay(Block):
        def process(self) -> Iterator[Item]:
            yield from items

    Replay.process.__annotations__["return"] = Iterator[type(items[0])]  # type: ignore[misc]
    return Replay()


class _Collect(Block):
    def __enter__(self) -> Self:
        self.items: list[Item] = []
        return self

    def process(self, item: Item) -> None:
        self.items.append(item)


def concatenate(items: Sequence[Item]) -> Item:
    """One batch made of several."""
    arrays = {name: np.concatenate([vars(i)[name] for i in items]) for name in items[0].arrays()}
    return replace(items[0], **arrays)


def run_block(block: Block, *inputs: Item, batch: int | None = None, threads: int = 1) -> Any:
    """Feed each input to a port, `batch` rows at a time. Returns the output as one batch (None if
    there was none), or a sink's result."""
    chains: list[Block] = []
    for port, whole in zip(block.ports().inputs, inputs, strict=False):
        size = batch or len(whole)
        pieces = [whole[first : first + size] for first in range(0, len(whole), size)]
        chains.append(_replay(pieces) >> block.at_port(port))
    if not block.ports().outputs:
        Flowgraph(*chains).run(threads)
        return block.result()
    collect = _Collect()
    Flowgraph(*chains, block >> collect).run(threads)
    return concatenate(collect.items) if collect.items else None


def _check_values(item: object) -> None:
    """That the next block can take them."""
    if isinstance(item, Symbols):
        most, sections = item.code.section_size - 1, item.code.sections
        whole_number_rows(item.values, "its symbols", np.uint16, most, sections)
        if item.certainty is not None:
            certainty = real_rows(item.certainty, "its certainty", sections)
            assert ((certainty >= 0) & (certainty <= 1)).all(), "its certainty must lie from 0 to 1"
    elif isinstance(item, Payloads):
        whole_number_rows(item.values, "its payloads", np.uint8, 255, item.code.payload_bytes)
    elif isinstance(item, Samples):
        real_rows(item.values, "its samples")
    if isinstance(item, Item):
        assert set(map(len, item.arrays().values())) == {len(item)}, "its fields differ in length"


def check_block(
    block: Block, *inputs: Item, ignore: Sequence[str] = (), files: Sequence[str | Path] = ()
) -> None:
    """Check that a block leaves its inputs alone, and gives a valid result that is the same when
    run again, on any batch size and number of threads. `ignore` names fields that may differ.
    `files` names files that the block writes, whose bytes then count as part of its result."""

    def outcome(batch: int | None = None, threads: int = 1) -> dict[str, Any]:
        _check_values(result := run_block(block, *inputs, batch=batch, threads=threads))
        found = getattr(result, "__dict__", {"result": result})
        written = {f"file {path}": Path(path).read_bytes() for path in files}
        return {name: value for name, value in found.items() if name not in ignore} | written

    before = [{name: array.copy() for name, array in item.arrays().items()} for item in inputs]
    expected = outcome()
    np.testing.assert_equal([item.arrays() for item in inputs], before, "it wrote into its input")
    rows = max(map(len, inputs), default=1)
    for batch, threads in (rows, 1), (1 + rows // 1000, 1), (1 + rows // 3, 2):
        problem = f"its result changed when run again in batches of {batch} on {threads} threads"
        np.testing.assert_equal(outcome(batch, threads), expected, problem)
