"""What to tell a user whose sound did not get through."""

from typing import Any

from .display import Results

_MOST_CLIPPED = 0.005


def advice(results: Results) -> str:
    """Why frames were lost, as far as the demodulator can tell, and what to do."""
    link, source = results["link"], results.get("microphone")
    if link.unreadable_bursts:
        return "The sender uses a later format. Upgrade streamcodec."
    if getattr(source, "damage", None):
        return "The recording is damaged or cut short. Copy it afresh, or record it again."
    if not link.seconds:
        return "The recording holds no sound."
    if link.cut_bursts and (link.carried or link.cut_bursts == link.bursts):
        return (
            f"The recording is cut short: it ends after {link.seconds:.1f} s, in the middle of "
            "the transmission. Copy it afresh, or record for longer."
        )
    if codec := getattr(source, "lossy_codec", None):
        return (
            f"{_about_the_link(link)} The recording's compression, {codec}, adds noise of its own: "
            "record WAV or FLAC if you can."
        )
    return _about_the_link(link)


def _about_the_link(link: Any) -> str:
    from ..phy.modes import find_mode

    if link.all_zero:
        return (
            "The sound was all zeros. Unmute the microphone, allow this program to use it, "
            "or choose another with --device."
        )
    if not link.bursts:
        return (
            f"There was no transmission in {link.seconds:.0f} s of sound. If one was playing, turn "
            "it up or send with --mode room-0, or voice-0 over a radio or telephone. No mode "
            "survives mistuned SSB or a speech codec such as GSM."
        )
    remedy = f"send with --mode {link.fastest_mode}" if link.fastest_mode else ""
    if link.clipped > _MOST_CLIPPED:
        return f"{link.clipped:.1%} of the samples were clipped. Turn the volume down."
    if link.sample_rate < 2.1 * find_mode(link.mode).waveform.high_hz:
        either = f", or if the channel is that narrow, {remedy}" if remedy else ""
        cause = f"A rate of {link.sample_rate:g} cuts off the band of {link.mode}"
        return f"{cause}. Record at 48000{either}."
    if link.carried:
        return (
            f"The SNR was {link.snr_db:.1f} dB. That suits {link.mode}, so sound was missed or "
            "interrupted, or the recording is cut short. Send with --repair 30 or --repeat 2."
        )
    return (
        f"The SNR was {link.snr_db:.1f} dB. The link is too noisy, narrow or echoing for "
        f"{link.mode}: {remedy or 'no mode will do until it improves'}."
    )
