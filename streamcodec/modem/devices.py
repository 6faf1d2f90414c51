"""Finding PortAudio and a sound card that will do."""

from dataclasses import dataclass
from typing import Any, Literal

from ..errors import InputError
from .waveform import SAMPLE_RATE

Direction = Literal["input", "output"]

# Large buffers cost only delay, and small ones make many cards slip.
BLOCK_FRAMES = 2048
LATENCY_SECONDS = 0.2
LEAST_RATE, MOST_RATE = 8000, 384_000


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            "the PortAudio library is missing. Install it (on Debian or Ubuntu: apt install "
            "libportaudio2), or use a sound file with --wav."
        ) from error
    return sounddevice


@dataclass(frozen=True)
class Format:
    device: int
    samplerate: int
    channels: int

    def stream_settings(self) -> dict[str, Any]:
        return vars(self) | {
            "dtype": "float32",
            "blocksize": BLOCK_FRAMES,
            "latency": LATENCY_SECONDS,
        }


def negotiate(device: int | str | None, direction: Direction, rate: int | None) -> Format:
    """The device by index or part of its name, and a format that it takes."""
    library = portaudio()
    if isinstance(device, str) and device.strip().isdecimal():
        device = int(device)
    try:
        info = library.query_devices(device, direction)
    except (ValueError, library.PortAudioError) as error:
        cause = (
            f"there is no {direction} device" if device is None else f"device {device!r}: {error}"
        )
        raise InputError(
            f"{cause}. See `streamcodec devices` for --device, or use a sound file with --wav."
        ) from None
    check = getattr(library, f"check_{direction}_settings")
    rates = (
        [rate] if rate else dict.fromkeys([SAMPLE_RATE, round(info["default_samplerate"]), 44_100])
    )
    for samplerate in rates:
        for channels in min(2, info[f"max_{direction}_channels"]), 1:
            try:
                check(info["index"], channels, "float32", samplerate=samplerate)
            except library.PortAudioError as error:
                refusal = error
            else:
                return Format(info["index"], samplerate, channels)
    raise InputError(
        f"'{info['name']}' does not take {' or '.join(map(str, rates))} samples a second "
        f"({refusal}). Try another --device, or another --sample-rate."
    )
