"""The codec's four stages. Each takes its code from the batch."""

from dataclasses import replace
from typing import Annotated, ClassVar, Self, cast

from pydantic import PlainValidator

from streamcodec.codec import codec_for
from streamcodec.codes.sparc.decoder import Decoder
from streamcodec.codes.sparc.decoders import DECODERS, Oracle, find_decoder
from streamcodec.codes.sparc.trace import Recorder
from streamcodec.codes.streams import Payloads, Samples, Symbols
from streamcodec.runtime import Block
from streamcodec.support.settings import SettingError, changed_from_default, setting


def _checked(decoder: object) -> object:
    find_decoder(decoder)
    return decoder


class RsEncoder(Block):
    """Scramble each payload, and add a CRC-32 and Reed-Solomon parity.

    Frames that failed an earlier check are left out, as a fresh CRC would vouch for them.
    """

    declares_power: ClassVar[bool] = True

    def process(self, payloads: Payloads) -> Symbols:
        if not payloads.ok.all():
            payloads = payloads[payloads.ok]
        return payloads.into(Symbols, values=codec_for(payloads.code).outer.encode(payloads.values))


class SparcEncoder(Block):
    """Add up the dictionary columns that the symbols pick, into frames of mean power 1."""

    declares_power: ClassVar[bool] = True

    def process(self, symbols: Symbols) -> Samples:
        values = codec_for(symbols.code).superpose(symbols.values)
        return symbols.into(Samples, values=values, noise_variance=0.0)


class SoftDecoder(Block):
    """The inner decoder: each section's likeliest symbol, and its certainty.

    The default is the layered soft successive decoder, or AMP on a dictionary other than spread.
    Only the oracle decoder and the trace see the optional input `sent`.
    """

    decoder: Annotated[Decoder | str, PlainValidator(_checked)] = setting(
        "auto", about=f"a decoder object, or one of {', '.join(DECODERS)}"
    )
    use_variance: bool = setting(True, about="use the noise variance that the batch carries")
    stop_early: bool = setting(True, about="layered: stop once the outer code can do the rest")
    threshold: float = setting(0.5, about="threshold: a, in √(2 ln M) + a", ge=-10, le=10)
    trace: bool = setting(False, about="attach every step's figures, for trace_sink")

    parallel: ClassVar[bool] = True

    _latest = cast(tuple[Samples, Symbols | None] | None, None)

    def __post_init__(self) -> None:
        for name in changed_from_default(self).keys() & {"stop_early", "threshold"}:
            if isinstance(self.decoder, Decoder):
                raise SettingError(f"give {name} to the decoder object, not the block", (name,))

    def check_settings(self, wanted: Self) -> None:
        """Whether a decoder suits the code shows only when it is tried, here on no frames."""
        if self._latest:
            wanted.process(*self._latest)

    def process(self, samples: Samples, sent: Symbols | None = None) -> Symbols:
        self._latest = samples[:0], sent and sent[:0]
        codec, truth = codec_for(samples.code), None if sent is None else sent.values
        decoder = find_decoder(self.decoder, stop_early=self.stop_early, threshold=self.threshold)
        if isinstance(decoder, Oracle):
            decoder = replace(decoder, sent=truth)
        recorder = Recorder(len(samples), codec.dictionary.power, truth) if self.trace else None
        samples = samples.equalised()
        variance = samples.noise_variance if self.use_variance else None
        symbols, certainty = codec.decide(samples.values, variance, decoder, recorder)
        trace = recorder.trace if recorder else None
        return samples.into(Symbols, values=symbols, certainty=certainty, trace=trace)


class RsDecoder(Block):
    """Correct each frame with Reed-Solomon, check its CRC and unscramble it."""

    def process(self, symbols: Symbols) -> Payloads:
        values, ok = codec_for(symbols.code).outer.decode(symbols.values, symbols.certainty)
        return symbols.into(Payloads, values=values, ok=ok)
