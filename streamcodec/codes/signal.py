"""A stream of samples that has no frames."""

from dataclasses import dataclass
from typing import Annotated, Any

from numpy.typing import NDArray

from ..runtime.items import Stretch
from ..runtime.ports import REAL
from .sparc.code import Code


@dataclass(frozen=True, kw_only=True)
class Signal(Stretch):
    """Real or complex samples that know nothing of frames."""

    # float32 or complex64 (samples,), or (samples, channels) from a source that was asked for all
    values: NDArray[Any]
    code: Code | None = None  # if a recording names one


RealSignal = Annotated[Signal, REAL]  # for an input that refuses complex samples
