"""Reed-Solomon (255, 223) in MB/s of message, beside reedsolo."""

import numpy as np
import reedsolo

from streamcodec.codes.sparc.outer.reed_solomon import ReedSolomon

from .common import SEED, best_seconds, header, row


def compare(errors):
    rng, ours, peer = np.random.default_rng(SEED), ReedSolomon(32), reedsolo.RSCodec(32)
    sent = ours.encode(rng.integers(0, 256, (5000, 223)))
    words = sent.copy()
    for word in words:
        word[rng.choice(255, errors, replace=False)] ^= rng.integers(1, 256, errors, np.uint16)
    assert (ours.correct(words)[0] == sent).all()
    few = [bytes(word.tolist()) for word in words[:100]]
    times = best_seconds(lambda: ours.correct(words), lambda: [peer.decode(word) for word in few])
    speed, peer_speed = len(words) * 223e-6 / times[0], len(few) * 223e-6 / times[1]
    row(errors, speed, peer_speed, speed / peer_speed)


def main(options):
    header("errors", "streamcodec", "reedsolo", "ratio")
    for errors in 0, 16:
        compare(errors)
