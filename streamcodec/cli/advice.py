"""What to tell a user whose sound did not get through."""

from .display import Results

_MOST_CLIPPED = 0.005


def advice(results: Results) -> str:
    """Why frames were lost, as far as the demodulator can tell, and what to do."""
    from ..modem.modes import find_mode

    link = results["link"]
    if link.unreadable_bursts:
        return "The sender uses a later format. Upgrade streamcodec."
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
            "interrupted. Send with --repair 30 or --repeat 2."
        )
    return (
        f"The SNR was {link.snr_db:.1f} dB. The link is too noisy, narrow or echoing for "
        f"{link.mode}: {remedy or 'no mode will do until it improves'}."
    )
