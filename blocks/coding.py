"""The codec's four stages. Each takes its code from the batch."""

from typing import ClassVar

from streamcodec.codec import Codec, DecoderName, codec_for
from streamcodec.codes.sparc.code import Code
from streamcodec.codes.sparc.trace import Recorder
from streamcodec.codes.streams import Payloads, Samples, Symbols
from streamcodec.runtime import Block
from streamcodec.support.settings import setting
from streamcodec.support.stopwatch import loading


def _codec(code: Code) -> Codec:
    with loading:  # the first call builds the dictionary
        return codec_for(code)


class RsEncoder(Block):
    """Scramble each payload, and add a CRC-32 and Reed-Solomon parity.

    Frames that failed an earlier check are left out, as a fresh CRC would vouch for them.
    """

    declares_power: ClassVar[bool] = True

    def process(self, payloads: Payloads) -> Symbols:
        if not payloads.ok.all():
            payloads = payloads[payloads.ok]
        symbols = _codec(payloads.code).outer.encode(payloads.values)
        return Symbols(code=payloads.code, numbers=payloads.numbers, values=symbols)


class SparcEncoder(Block):
    """Add up the dictionary columns that the symbols pick, into frames of mean power 1."""

    declares_power: ClassVar[bool] = True

    def process(self, symbols: Symbols) -> Samples:
        values = _codec(symbols.code).superpose(symbols.values)
        return Samples(
            code=symbols.code,
            numbers=symbols.numbers,
            values=values,
            noise_variance=0.0,
            information_bits=symbols.information_bits,
        )


class SoftDecoder(Block):
    """The inner decoder: each section's likeliest symbol, and its certainty.

    The default is the layered soft successive decoder, or AMP on a dictionary other than spread.
    Only the oracle decoder and the trace see the optional input `sent`.
    """

    decoder: DecoderName = setting("auto", about="the method")
    use_variance: bool = setting(True, about="use the noise variance that the batch carries")
    stop_early: bool = setting(True, about="layered: stop once the outer code can do the rest")
    threshold: float = setting(0.5, about="threshold: a, in √(2 ln M) + a", ge=-10, le=10)
    trace: bool = setting(False, about="attach every step's figures, for trace_sink")

    parallel: ClassVar[bool] = True

    def process(self, samples: Samples, sent: Symbols | None = None) -> Symbols:
        codec, truth = _codec(samples.code), None if sent is None else sent.values
        decoder = codec.decoder(self.decoder, self.stop_early, self.threshold, truth)
        recorder = Recorder(len(samples), codec.dictionary.power, truth) if self.trace else None
        samples = samples.equalised()
        variance = samples.noise_variance if self.use_variance else None
        symbols, certainty = codec.decide(samples.values, variance, decoder, recorder)
        return Symbols(
            code=samples.code,
            numbers=samples.numbers,
            due=samples.due,
            values=symbols,
            certainty=certainty,
            trace=recorder.trace if recorder else None,
            information_bits=samples.information_bits,
        )


class RsDecoder(Block):
    """Correct each frame with Reed-Solomon, check its CRC and unscramble it."""

    def process(self, symbols: Symbols) -> Payloads:
        values, ok = _codec(symbols.code).outer.decode(symbols.values, symbols.certainty)
        return Payloads(
            code=symbols.code, numbers=symbols.numbers, due=symbols.due, values=values, ok=ok
        )
