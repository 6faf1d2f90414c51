"""Reading WAV, RF64, W64 and AIFF to their real end, whatever their headers say.

A recorder writes the lengths last. One that died, or that wrote to a pipe, leaves them zero, huge
or stale.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from struct import Struct

Read = Callable[[int], bytes]  # gives what a pipe has so far, and nothing only at the end

_PIECE_BYTES = 2**15
_LEAST_PLACEHOLDER = 0x7F00_0000  # sox, arecord and ffmpeg state this or more for "unknown"
_MOST_TAG_BYTES = 2**24


@dataclass(frozen=True)
class Layout:
    """A file that is one chunk, with a name for its kind and then more chunks inside."""

    header: Struct  # of a chunk: its name and length
    sound_name: bytes = b"data"
    alignment: int = 2
    counted: int = 0  # bytes of its header that a chunk's length includes
    endless: int = 2**32 - 1  # a length at which FFmpeg reads on

    @property
    def name_bytes(self) -> int:
        return len(self.header.unpack(bytes(self.header.size))[0])

    def without_end(self, header: bytes) -> bytes:
        return self.header.pack(header[: self.name_bytes], self.endless)

    def opens_a_tag(self, header: bytes) -> bool:
        name, length = self.header.unpack(header)
        readable = all(32 <= letter < 127 for letter in name[:4])
        return name[:3] in (b"ID3", b"TAG") or (readable and 0 < length < _MOST_TAG_BYTES)


LAYOUTS = {
    **dict.fromkeys([b"RIFF", b"RF64", b"BW64"], Layout(Struct("<4sI"))),
    b"RIFX": Layout(Struct(">4sI")),
    b"FORM": Layout(Struct(">4sI"), b"SSND"),
    b"riff": Layout(Struct("<16sQ"), alignment=8, counted=24, endless=2**60),
}


def pieces(read: Read, most: int = 2**63) -> Iterator[bytes]:
    while most > 0 and (piece := read(min(most, _PIECE_BYTES))):
        most -= len(piece)
        yield piece


def take(read: Read, size: int) -> bytes:
    return b"".join(pieces(read, size))


def to_real_end(layout: Layout, read: Read, on_cut: Callable[[], None]) -> Iterator[bytes]:
    """The file with no limit to its sound's length, and with nothing after the sound."""
    size = layout.header.size
    yield layout.without_end(take(read, size)) + take(read, layout.name_bytes)
    long_length = None
    while True:
        if len(header := take(read, size)) < size:
            return
        name, length = layout.header.unpack(header)
        length = max(0, length - layout.counted)
        if name.startswith(layout.sound_name):
            break
        start = take(read, min(length, 16))
        if name == b"ds64":  # where RF64 has its lengths
            long_length = int.from_bytes(start[8:], "little")
        yield header + start
        yield from pieces(read, length - len(start) + -length % layout.alignment)
    yield layout.without_end(header)
    left = length = length if long_length is None else long_length
    for piece in pieces(read, length):
        left -= len(piece)
        yield piece
    if left and length < _LEAST_PLACEHOLDER:
        on_cut()
    padding = -length % layout.alignment
    following = take(read, padding + size)
    if len(following) == padding + size and not layout.opens_a_tag(following[padding:]):
        yield following
        yield from pieces(read)
