"""Each mode, from modulator to decoder, at an SNR where 0.15 dB more noise loses more frames."""

from typing import NamedTuple

import pytest

from streamcodec import Flowgraph, blocks
from streamcodec.phy.modes import burst_shape, find_mode, modes

LOSS_DB = 0.15
# Mild, so that it is the noise that loses frames.
MEDIA = {
    "wire": {},
    "voice": {"band": (300, 3400)},
    "room": {"rt60": 0.3},
    "handheld": {"rt60": 0.1, "direct_db": 15},
}


class Guard(NamedTuple):
    symbols: int  # in a burst. Short ones give more frames for the time
    frames: int
    snr_db: float
    # Midway between the two counts in its comment, at that SNR and with the loss, as another
    # processor's rounding moves a frame or two. When the receiver improves, lower the SNR.
    most_lost: int


GUARDS = {
    "wire-50": Guard(5, 40, 48.15, 26),  # 22, 32
    "wire-30": Guard(8, 16, 28.95, 7),  # 2, 13
    "wire-20": Guard(8, 20, 19.05, 12),  # 8, 17
    "wire-10": Guard(8, 32, 9.3, 21),  # 12, 31
    "wire-0": Guard(8, 32, -0.85, 15),  # 5, 25
    "voice-20": Guard(24, 32, 18.9, 10),  # 5, 15
    "voice-10": Guard(24, 32, 9.05, 16),  # 11, 22
    "voice-0": Guard(24, 32, -1.9, 13),  # 8, 19
    "room-20": Guard(2, 24, 11.3, 12),  # 4, 21
    "room-10": Guard(2, 24, 6.55, 11),  # 3, 19
    "room-0": Guard(2, 32, -2.2, 16),  # 8, 25
    "handheld-10": Guard(12, 32, 4.25, 17),  # 9, 25
}


def frames_lost(name, guard, snr_db):
    mode = find_mode(name)
    source = blocks.BitSource(profile=burst_shape(mode, guard.symbols).code, frames=guard.frames)
    meter = blocks.BerSink()
    sender = source >> blocks.RsEncoder() >> blocks.SparcEncoder() >> blocks.Modulator(mode=name)
    channel = blocks.AudioChannel(snr_db=snr_db, ppm=100, **MEDIA[mode.waveform.name])
    receiver = blocks.Demodulator() >> blocks.SoftDecoder() >> blocks.RsDecoder()
    Flowgraph(sender >> channel >> receiver >> meter, source >> meter.reference).run(threads=1)
    return meter.result().frame_errors


@pytest.mark.slow
@pytest.mark.parametrize("name", modes())
def test_a_loss_of_015_db_is_noticed(name):
    guard = GUARDS[name]
    lost, with_loss = (frames_lost(name, guard, guard.snr_db - loss) for loss in (0, LOSS_DB))
    assert 0 < lost <= guard.most_lost < with_loss
