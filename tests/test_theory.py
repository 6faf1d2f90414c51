import numpy as np
import pytest
from scipy import special

from streamcodec import InputError, theory
from streamcodec.codes.profiles import resolve
from streamcodec.lab import Sweep
from streamcodec.lab.figures import OPERATING_POINT, THEORY_POINT


# From an independent Monte Carlo of 40,000 draws.
@pytest.mark.parametrize(
    ("snr", "sequence", "crossing", "errors"),
    [
        (4, [0.400, 0.572, 0.669, 0.730, 0.769], 0.842, 2.2e-1),
        (5, [0.418, 0.608, 0.723, 0.797, 0.845], 0.924, 1.2e-1),
        (7, [0.439, 0.654, 0.789, 0.877, 0.930], 0.981, 3.4e-2),
        (10, [0.456, 0.690, 0.841, 0.934, 0.979], 0.997, 6.4e-3),
        (15, [0.470, 0.719, 0.881, 0.971, 0.998], 0.9997, 5e-4),
    ],
)
def test_update_function_matches_the_reference(snr, sequence, crossing, errors):
    update = theory.UpdateFunction.of(OPERATING_POINT, snr)
    assert update.sequence(5)[1:] == pytest.approx(sequence, abs=0.004)
    assert update.crossing_point() == pytest.approx(crossing, abs=0.004)
    assert update.section_error_rate() == pytest.approx(errors, rel=0.1)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("size", "alpha"), [(2, 0.7), (16, 0.0), (16, 2.5), (256, 4.1)])
def test_one_section_matches_simulation(size, alpha, signed):
    statistics = np.random.default_rng(0).normal(size=(40_000, size // (1 + signed)))
    statistics[:, 0] += alpha
    if signed:
        statistics = np.hstack([statistics, -statistics])
    weights = special.softmax(alpha * statistics, axis=1).mean(axis=0)
    net = weights[0] - signed * weights[size // 2]
    assert theory.expected_weight(alpha, size, signed) == pytest.approx(net, abs=0.006)
    wrong = np.mean(statistics.argmax(axis=1) != 0)
    assert theory.section_error_probability(alpha, size, signed) == pytest.approx(wrong, abs=0.006)


def test_lemmas_7_and_9():
    x, point = np.linspace(0, 1, 11), (512, 7, THEORY_POINT.inner_rate)
    update, integral = theory.UpdateFunction.of(THEORY_POINT), theory.integral_update(x, *point)
    assert update(x) == pytest.approx(integral, abs=2 / 512)
    bound = theory.update_lower_bound(x, *point)
    assert (bound < integral).all()
    assert (update.threshold(x) < bound).all()


def test_limits():
    assert theory.ebn0_from_snr(theory.snr_from_gap(0, 1e-6), 1e-6) == pytest.approx(
        -1.59, abs=0.005
    )
    assert theory.capacity(theory.snr_from_gap(0, 1.5)) == pytest.approx(1.5)
    assert theory.gap_db(theory.snr_from_ebn0(4, 0.5), 0.5) == pytest.approx(4)
    # At snr 1 the dispersion is (3/8) log2(e)², and Q⁻¹(0.001) is 3.0902.
    rate = 0.5 - 1.4427 * (0.375 / 1024) ** 0.5 * 3.0902 + 10 / 2048
    assert theory.finite_length_rate(1, 1024, 1e-3) == pytest.approx(rate, abs=1e-5)
    assert theory.finite_length_error_rate(1, 1024, rate) == pytest.approx(1e-3, rel=0.01)


@pytest.mark.parametrize(("above_design", "tolerance"), [(-0.8, 0.35), (0.3, 0.5)])
def test_a_coupled_codes_prediction_matches_simulation(above_design, tolerance):
    """Below its threshold, the decoder gives up with more sections wrong than theory leaves."""
    code = resolve("stream-1.5")
    update = theory.UpdateFunction.of(code, code.design_snr * theory.from_db(above_design))
    with Sweep(max_frames=1 if above_design < 0 else 4) as sweep:
        counts = sweep.curve(code, "gap_db", [code.gap_db + above_design])[0].total.tally
    assert update.section_error_rate() == pytest.approx(counts.section_error_rate, rel=tolerance)
    assert update.sequence(20_000)[-1] == pytest.approx(update.crossing_point())
    assert update.progression([0, 0.5]).mean(axis=1) == pytest.approx(update([0, 0.5]), abs=0.05)


def test_no_error_rate_is_predicted_for_a_decoder_with_parity_checks():
    with pytest.raises(InputError, match="parity checks"):
        theory.UpdateFunction.of(resolve("packet-0.5")).section_error_rate()
