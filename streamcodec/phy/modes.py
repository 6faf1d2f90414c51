"""The modes, and the code that each uses in a burst of a given length."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import Annotated

from pydantic import AfterValidator, PlainValidator

from ..codes.interface import FrameCode
from ..codes.profiles import CodeLike, resolve
from ..codes.sparc.code import Code
from ..support.errors import unknown
from ..theory import to_db
from .waveform import SAMPLE_RATE, Waveform

DEFAULT_MODE = "room-10"
_MOST_FRAME_BYTES = 24_000


@dataclass(frozen=True)
class Mode:
    name: str
    number: int  # in the header
    waveform: Waveform
    rate: float
    gap_db: float
    levels: tuple[tuple[int, float], ...]  # relative numbers of sections, and their dB
    checks_in: int  # one parity check to this many data sections

    @property
    def snr_db(self) -> int:
        """What the mode needs, with the noise counted over all 24 kHz."""
        return int(self.name.partition("-")[2])

    @property
    def band_snr_db(self) -> float:
        return self.snr_db + to_db(SAMPLE_RATE / 2 / (self.waveform.high_hz - self.waveform.low_hz))

    @property
    def bit_rate(self) -> float:
        """During a burst."""
        burst = self.longest_burst
        return 8 * burst.frames * burst.code.payload_bytes / burst.seconds

    @cached_property
    def longest_burst(self) -> "BurstShape":
        return burst_shape(self, self.waveform.most_symbols)


@dataclass(frozen=True)
class BurstShape:
    mode: Mode
    symbols: int
    frames: int
    code: Code

    @property
    def seconds(self) -> float:
        return self.mode.waveform.length(self.symbols) / SAMPLE_RATE


@lru_cache(maxsize=256)
def burst_shape(mode: Mode, symbols: int) -> BurstShape:
    """Equal frames that fill the burst. This is wire format, so it is all in whole numbers."""
    room = symbols * mode.waveform.slots - mode.waveform.header_samples
    total = room * round(1000 * mode.rate) // 8000
    frames = -(-total // _MOST_FRAME_BYTES)
    data = total // frames // 16 * 16
    checks = max(32, data // mode.checks_in // 16 * 16)
    sections = data + checks
    ends = list(accumulate((count for count, _ in mode.levels), initial=0))
    counts = [b * sections // ends[-1] - a * sections // ends[-1] for a, b in pairwise(ends)]
    levels = tuple((n, db) for n, (_, db) in zip(counts, mode.levels, strict=True) if n)
    code = Code(
        sections=sections, checks=checks, samples=room // frames, gap_db=mode.gap_db, levels=levels
    )
    return BurstShape(mode, symbols, frames, code)


@cache
def modes() -> dict[str, Mode]:
    tables = tomllib.loads(files(__package__).joinpath("modes.toml").read_text("utf-8"))
    waveforms = {name: Waveform(name, **table) for name, table in tables["waveforms"].items()}
    for name, table in tables["modes"].items():
        table["waveform"] = waveforms[name.partition("-")[0]]
        table["levels"] = tuple(map(tuple, table["levels"]))
    return {name: Mode(name=name, **table) for name, table in tables["modes"].items()}


def find_mode(name: object) -> Mode:
    if (key := str(name).strip().lower()) not in modes():
        raise unknown("mode", name, modes())
    return modes()[key]


def mode_or_profile(subject: object) -> FrameCode:
    """As `resolve`, but any kind of code will do, and a mode's name for its longest burst's."""
    if isinstance(subject, FrameCode):
        return subject
    mode = modes().get(subject.strip().lower()) if isinstance(subject, str) else None
    return mode.longest_burst.code if mode else resolve(subject)


ModeOrProfile = Annotated[CodeLike | FrameCode, PlainValidator(mode_or_profile)]
ModeName = Annotated[str, AfterValidator(lambda name: find_mode(name).name)]
