"""`flowgraphs/thesis.yaml`: section error rates, distance from g_L, and speed on one thread."""

import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from streamcodec import load_flowgraph, theory
from streamcodec.codec import Codec, decoders
from streamcodec.lab.figures import OPERATING_POINT, SNRS

from .common import SEED, header, row

FRAMES = 200
DECODERS = "cholesky", "oracle", "amp", "deterministic", "residual", "threshold", "layered"


def run(**params):
    return load_flowgraph("thesis", frames=FRAMES, seed=SEED, **params).run()


def speed(dictionary, decoder):
    """The section error rate at snr 7, and Mbit/s of inner bits."""
    codec = Codec(replace(OPERATING_POINT, dictionary=dictionary))
    rng = np.random.default_rng(SEED)
    sent = rng.integers(
        0, 64, (63 if dictionary in ("gaussian", "bernoulli") else 252, 512), np.uint16
    )
    samples = codec.superpose(sent) + rng.normal(0, 7**-0.5, (len(sent), 2926))
    method = decoders.find_decoder(decoder, sent=sent)
    with threadpool_limits(1):
        codec.decide(samples[:1], 1 / 7, method)  # loads the kernels
        began = time.perf_counter()
        decided = codec.decide(samples, 1 / 7, method).symbols
        return np.mean(decided != sent), sent.size * 6e-6 / (time.perf_counter() - began)


def error_rates():
    updates = [theory.UpdateFunction.of(OPERATING_POINT, snr) for snr in SNRS]
    header(f"Gaussian, {FRAMES} frames", *(f"snr {snr}" for snr in SNRS), "mean distance from x_k")
    row("predicted", *(update.section_error_rate() for update in updates), "")
    for decoder in "cholesky", "oracle", "amp", "threshold":
        runs = [run(decoder=decoder, snr=snr) for snr in SNRS]
        distance = max(
            np.abs(result["trace"].success_rate[:12] - update.sequence(12)[1:]).mean()
            for result, update in zip(runs, updates, strict=True)
        )
        rates = (result["sections"].section_error_rate for result in runs)
        row(decoder, *rates, "" if decoder == "threshold" else distance)


def speeds():
    header("snr 7: section error rate, Mbit/s", *DECODERS)
    for dictionary in "gaussian", "bernoulli", "hadamard", "spread":
        cells = []
        for decoder in DECODERS if dictionary == "spread" else DECODERS[:-1]:
            cells.append("{:.3f}, {:.2g}".format(*speed(dictionary, decoder)))
        row(dictionary, *cells, *[""] * (len(DECODERS) - len(cells)))


def main(options):
    for table in error_rates, speeds:
        if table.__name__.startswith(options.only):
            table()
            print()
