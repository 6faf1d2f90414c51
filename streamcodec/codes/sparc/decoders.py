"""The inner decoders by name, and the thesis's variants of the successive loop."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ...support.arrays import Floats, Ints, Words
from ...support.errors import InputError, unknown
from ...support.settings import fields_of, setting
from . import statistics
from .decoder import Context, Decisions, Decoder
from .dense import DenseDictionary
from .dictionaries import Dictionary
from .layered import Layered
from .least_squares import LeastSquares
from .spread import SpreadDictionary
from .statistics import Received, Statistic
from .successive import Amp, Successive, success_rates


class Auto(Layered):
    """`Layered` on the spread dictionary, and `Amp` on the others."""

    def decide(self, context: Context, samples: Floats, noise: Floats) -> Decisions:
        spread = isinstance(context.dictionary, SpreadDictionary)
        return (super().decide if spread else Amp().decide)(context, samples, noise)


class Residual(Successive):
    patience: ClassVar[int] = 3  # once it has stopped gaining, it only gets worse


class Cholesky(Successive):
    def statistic(self, dictionary: Dictionary, received: Received, frames: Ints) -> Statistic:
        independent = isinstance(dictionary, DenseDictionary)
        return (statistics.Cholesky if independent else statistics.Calibrated)(received)


class Deterministic(Successive):
    needs_variance: ClassVar[bool] = True

    def statistic(self, dictionary: Dictionary, received: Received, frames: Ints) -> Statistic:
        code = dictionary.power.tobytes(), dictionary.section_size, dictionary.samples
        return statistics.Deterministic(received, partial(success_rates, *code, dictionary.signed))


class Oracle(Successive):
    sent: Any = setting(None, about="the symbols of the frames that it is given")

    def decide(self, context: Context, samples: Floats, noise: Floats) -> Decisions:
        if self.sent is None or len(self.sent) != len(samples):
            raise InputError("the oracle needs the symbols that were sent, on the input 'sent'")
        return super().decide(context, samples, noise)

    def statistic(self, dictionary: Dictionary, received: Received, frames: Ints) -> Statistic:
        amplitude = np.sqrt(dictionary.power, dtype=np.float32)[:, None]
        sent = dictionary.weights_of(self.sent[frames]) * amplitude
        return statistics.Oracle(received, sent.reshape(len(frames), -1))


class Threshold(Successive):
    """In each open section, take the largest statistic if it passes √(2 ln M) + a."""

    threshold: float = setting(0.5, about="a", ge=-10, le=10)

    at_rest: ClassVar[float] = 0.0  # its weights move in whole steps

    def denoise(
        self, dictionary: Dictionary, posterior: Floats, weights: Floats, products: Floats
    ) -> tuple[Floats, Words]:
        accepted = np.maximum(dictionary.by_symbol(weights), 0)
        products, size = dictionary.by_symbol(products), dictionary.section_size
        least = (math.sqrt(2 * math.log(size)) + self.threshold) * np.sqrt(dictionary.power)
        frames, sections = np.nonzero((products.max(axis=2) > least) & ~accepted.any(axis=2))
        accepted[frames, sections, products[frames, sections].argmax(axis=1)] = 1
        return accepted, np.where(accepted.any(axis=2), accepted.argmax(2), posterior.argmax(2))


DECODERS: dict[str, type[Decoder]] = {
    kind.__name__.lower(): kind
    for kind in (Auto, Layered, Amp, Cholesky, Deterministic, Oracle, Residual, Threshold)
} | {"least_squares": LeastSquares}


def find_decoder(decoder: object, **settings: object) -> Decoder:
    """A decoder as it is, or the one of that name with those of the settings that it has."""
    if isinstance(decoder, Decoder):
        return decoder
    if not isinstance(decoder, str):
        raise InputError(f"a decoder is a name or an object such as Amp(), not {decoder!r:.60}")
    if not (kind := DECODERS.get(decoder.lower())):
        raise unknown("decoder", decoder, DECODERS)
    return kind(**{name: settings[name] for name in settings.keys() & fields_of(kind)})
