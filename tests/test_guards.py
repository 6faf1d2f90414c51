"""Every profile in its waterfall, where a loss of 0.15 dB shows.

Each guard decodes the same seeded frames twice: at its level, and with 0.15 dB more noise. The most
frames that it may lose lies between the two counts, so the second run shows that it can fail.
"""

from typing import NamedTuple

import numpy as np
import pytest
from helpers import add_noise, random_payloads

from streamcodec import Codec
from streamcodec.codes.profiles import profile_names, resolve

LOSS_DB = 0.15
# The frames' levels fan out this far each way. A long frame's whole waterfall is narrower, so it
# loses some frames and keeps others, wherever rounding puts the edge.
FAN_DB = 0.06


class Guard(NamedTuple):
    gap_db: float
    frames: int
    most_lost: int
    slow: bool = False


GUARDS = {
    "block-0.25": Guard(2.97, 200, 105),
    "block-0.5": Guard(2.53, 200, 28),
    "block-1": Guard(1.33, 200, 100),
    "block-1.5": Guard(1.65, 200, 95),
    "block-2": Guard(1.96, 50, 29),
    "block-3": Guard(2.37, 50, 22),
    "block-4": Guard(3.54, 60, 30),
    "block-6": Guard(5.80, 80, 44),
    "block-8": Guard(8.04, 100, 55),
    "quick-1": Guard(2.52, 150, 72),
    "fast-1.5": Guard(1.68, 20, 14),
    "swift-1.5": Guard(1.18, 16, 12),
    "packet-0.5": Guard(0.98, 80, 48, slow=True),
    "packet-0.8": Guard(0.94, 100, 55, slow=True),
    "packet-1": Guard(0.93, 60, 24),
    "packet-1.5": Guard(1.20, 100, 38, slow=True),
    "stream-1.5": Guard(0.77, 10, 6, slow=True),
    "stream-2": Guard(0.72, 10, 7, slow=True),
    "stream-3": Guard(1.13, 10, 7, slow=True),
    "deep-1": Guard(0.66, 8, 6, slow=True),
    "deep-1.5": Guard(0.53, 4, 3, slow=True),
    "deep-2": Guard(0.46, 4, 3, slow=True),
    "deep-3": Guard(0.72, 4, 3, slow=True),
}


def frames_lost(codec, gap_db, frames, fan_db=FAN_DB):
    lost = 0
    for seed, offset in enumerate(np.linspace(-fan_db, fan_db, frames)):
        payload = random_payloads(codec, 1, seed)
        samples, variance = add_noise(codec, codec.encode(payload), gap_db + offset, frames + seed)
        result = codec.decode(samples, variance, threads=1)
        assert (result.payloads == payload)[result.ok].all()
        lost += not result.ok[0]
    return lost


def test_every_profile_has_a_guard():
    assert sorted(GUARDS) == sorted(profile_names())


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * guard.slow) for name, guard in GUARDS.items()],
)
def test_a_profile_loses_no_more_frames_than_it_did_and_would_with_more_noise(name):
    codec, (gap_db, frames, most_lost, _) = Codec(name), GUARDS[name]
    assert 0 < frames_lost(codec, gap_db, frames) <= most_lost
    assert frames_lost(codec, gap_db - LOSS_DB, frames) > most_lost


def _holding(name):
    """Enough frames to tell 1% from none, or for a long frame's steep waterfall, to be past it."""
    code = resolve(name)
    frames = 300 if code.payload_bytes < 10_000 else 10 if code.payload_bytes < 100_000 else 1
    quick = code.payload_bytes < 3000 and not code.checks
    return pytest.param(name, frames, marks=[] if quick else [pytest.mark.slow])


@pytest.mark.parametrize(("name", "frames"), [_holding(name) for name in profile_names()])
def test_a_profile_holds_at_its_gap(name, frames):
    codec = Codec(name)
    assert frames_lost(codec, codec.code.gap_db, frames, fan_db=0) <= frames // 100
