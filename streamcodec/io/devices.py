"""Finding PortAudio and a sound card that will do."""

import ctypes
import re
import sys
from dataclasses import dataclass
from typing import Any, Literal

from ..support.errors import InputError

Direction = Literal["input", "output"]

# Large buffers cost only delay, and small ones make many cards slip.
BLOCK_FRAMES = 2048
LATENCY_SECONDS = 0.2
LEAST_RATE, USUAL_RATE, MOST_RATE = 8000, 48_000, 384_000


def sound_rate(rate: float | None) -> float:
    """The rate of some sound, if it is one that a sound card could have."""
    if rate and not LEAST_RATE <= rate <= MOST_RATE:
        raise InputError(
            f"a sample rate of {rate:g} is not supported. Record at 48000 if you can, "
            f"and at {LEAST_RATE} to {MOST_RATE} in any case."
        )
    return rate or USUAL_RATE


def portaudio() -> Any:
    """The library, ready for use on the calling thread."""
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            "the PortAudio library is missing. Install it (on Debian or Ubuntu: apt install "
            "libportaudio2), or use a sound file with --wav."
        ) from error
    except Exception as error:  # importing starts PortAudio, so its own class is out of reach
        raise InputError(
            f"PortAudio cannot start ({error}). Check that the system's sound works, or use a "
            "sound file with --wav."
        ) from error
    if sys.platform == "win32":
        # WASAPI needs COM on each thread that opens or starts a stream.
        ctypes.windll.ole32.CoInitialize(None)
    return sounddevice


def cards() -> list[dict[str, Any]]:
    """PortAudio's devices, each with the name of its host API as `api`."""
    library = portaudio()
    apis = library.query_hostapis()
    return [card | {"api": apis[card["hostapi"]]["name"]} for card in library.query_devices()]


def _index_of(name: str, direction: Direction) -> int:
    """Windows lists a card once for each host API. The first that has it is the system's default,
    and the least fussy about formats."""
    wanted = name.strip().lower()
    words = re.compile("".join(f"(?>.*?{re.escape(word)})" for word in wanted.split()), re.S)
    usable = [card for card in cards() if card[f"max_{direction}_channels"]]
    labels = [(card, f"{card['name']}, {card['api']}".lower()) for card in usable]
    found = [card for card, label in labels if wanted in (label, card["name"].lower())]
    if not (found := found or [card for card, label in labels if words.match(label)]):
        raise ValueError(f"no {direction} device has that in its name")
    first_api = min(card["hostapi"] for card in found)
    found = [card for card in found if card["hostapi"] == first_api]
    if len(found) > 1:
        choices = " or ".join(f"{card['index']} ({card['name']})" for card in found)
        raise ValueError(f"it could be {choices}")
    return int(found[0]["index"])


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
        index = _index_of(device, direction) if isinstance(device, str) else device
        info = library.query_devices(index, direction)
    except (ValueError, OverflowError, library.PortAudioError) as error:
        cause = (
            f"there is no {direction} device" if device is None else f"device {device!r}: {error}"
        )
        raise InputError(
            f"{cause}. See `streamcodec devices` for --device, or use a sound file with --wav."
        ) from None
    check = getattr(library, f"check_{direction}_settings")
    rates = (
        [rate] if rate else dict.fromkeys([USUAL_RATE, round(info["default_samplerate"]), 44_100])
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
