"""The codec's four stages. Each takes its code from the batch."""

from typing import ClassVar

from streamcodec.codec import codec_for
from streamcodec.runtime import Block
from streamcodec.settings import setting
from streamcodec.streams import Payloads, Samples, Symbols


class RsEncoder(Block):
    """Scramble each payload, and add a CRC-32 and Reed-Solomon parity.

    Frames that failed an earlier check are left out, as a fresh CRC would vouch for them.
    """

    def process(self, payloads: Payloads) -> Symbols:
        if not payloads.ok.all():
            payloads = payloads[payloads.ok]
        symbols = codec_for(payloads.code).outer.encode(payloads.values)
        return Symbols(code=payloads.code, numbers=payloads.numbers, values=symbols)


class SparcEncoder(Block):
    """Add up the dictionary columns that the symbols pick, into frames of mean power 1."""

    def process(self, symbols: Symbols) -> Samples:
        values = codec_for(symbols.code).superpose(symbols.values)
        return Samples(
            code=symbols.code, numbers=symbols.numbers, values=values, noise_variance=0.0
        )


class SoftDecoder(Block):
    """The soft successive decoder: each section's likeliest symbol, and its certainty."""

    use_variance: bool = setting(True, about="use the noise variance that the batch carries")
    stop_early: bool = setting(True, about="stop once the outer code can correct what is left")

    parallel: ClassVar[bool] = True

    def process(self, samples: Samples) -> Symbols:
        variance = samples.noise_variance if self.use_variance else None
        symbols, certainty = codec_for(samples.code).decide(
            samples.values, variance, self.stop_early
        )
        return Symbols(
            code=samples.code, numbers=samples.numbers, values=symbols, certainty=certainty
        )


class RsDecoder(Block):
    """Correct each frame with Reed-Solomon, check its CRC and unscramble it."""

    def process(self, symbols: Symbols) -> Payloads:
        values, ok = codec_for(symbols.code).outer.decode(symbols.values, symbols.certainty)
        return Payloads(code=symbols.code, numbers=symbols.numbers, values=values, ok=ok)
