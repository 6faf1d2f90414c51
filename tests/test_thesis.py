import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from streamcodec import Code, Codec, InputError, blocks, load_flowgraph, theory
from streamcodec.codes.sparc.statistics import Deterministic, Received
from streamcodec.lab import figures
from streamcodec.testing import check_block, run_block

DICTIONARIES = ["gaussian", "bernoulli", "hadamard", "spread"]
DECODERS = ["amp", "cholesky", "oracle", "deterministic", "residual", "threshold"]


def link(code, frames, snr):
    sent = run_block(blocks.SymbolSource(profile=code, frames=frames))
    return run_block(blocks.Awgn(snr=snr), run_block(blocks.SparcEncoder(), sent)), sent


@pytest.mark.parametrize("kind", DICTIONARIES)
@pytest.mark.parametrize(("sections", "size", "samples"), [(1, 2, 16), (21, 8, 300), (5, 128, 77)])
def test_dictionaries_are_linear_maps_with_their_transpose(kind, sections, size, samples):
    powers = range(1, sections + 1)
    code = Code(
        sections=sections, section_size=size, samples=samples, snr=9, dictionary=kind, powers=powers
    )
    dictionary, rng = Codec(code).dictionary, np.random.default_rng(0)
    columns = size // (1 + dictionary.signed)
    matrix = dictionary.combine(
        np.eye(sections * columns, dtype="f4").reshape(-1, sections, columns)
    )
    frames = rng.normal(size=(3, samples)).astype("f4")
    assert dictionary.correlate(frames).reshape(3, -1) == pytest.approx(frames @ matrix.T, abs=1e-3)
    symbols = rng.integers(0, size, sections)
    picked = matrix[np.arange(sections) * columns + symbols % columns]
    expected = np.where(symbols < columns, 1, -1) @ picked
    assert Codec(code).superpose([symbols])[0] == pytest.approx(expected, abs=1e-4)
    if sections > 1:
        assert np.sum(matrix**2) / columns / samples == pytest.approx(1, abs=0.1)


def test_allocations():
    def power(**settings):
        return Code(sections=100, samples=800, snr=7, **settings).power()

    exponential, levelled = (
        power(allocation="exponential"),
        power(allocation="levelled", level_from=0.5),
    )
    assert exponential[1:] / exponential[:-1] == pytest.approx(8**-0.01)
    assert levelled[0] / levelled[50:] == pytest.approx(8**0.5)
    assert power(allocation="iterative")[0] == pytest.approx(2 * np.log(2) * 8 / 7 / 100)
    assert power(levels=[[50, 10], [50, 0]])[[0, 99]] == pytest.approx([10 / 550, 1 / 550])
    assert power(allocation="constant") == pytest.approx(0.01)


@pytest.mark.parametrize("decoder", ["cholesky", "oracle", "amp"])
def test_soft_decoders_follow_the_update_function(decoder):
    results = load_flowgraph("thesis", decoder=decoder, frames=48).run()
    sequence = theory.UpdateFunction.of(figures.OPERATING_POINT).sequence(12)
    assert results["trace"].success_rate[:12] == pytest.approx(sequence[1:], abs=0.015)
    assert results["trace"].noise[:12] == pytest.approx(1 / 7 + 1 - sequence[:-1], abs=0.02)
    assert results["sections"].section_error_rate == pytest.approx(3.4e-2, rel=0.2)


# Its update function has a long, narrow stretch, in which some frames wander for many steps.
NARROW = Code(
    sections=1000,
    section_size=32,
    samples=3846,
    snr=9,
    allocation="constant",
    dictionary="hadamard",
)


def plain_amp(dictionary, samples, steps):
    estimate, residual, size = 0, samples, samples.shape[1]
    power = dictionary.power[:, None]
    for _ in range(steps):
        level = np.mean(residual**2, axis=1)[:, None, None]
        scores = (dictionary.correlate(residual) + size * power * estimate) / level
        estimate = softmax(scores, axis=2)
        onsager = (1 - np.sum(power * estimate**2, axis=(1, 2))) / level.ravel()
        residual = samples - dictionary.combine(estimate) + onsager[:, None] * residual
    return estimate.argmax(axis=2)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_amp_ends_where_many_plain_steps_do(seed):
    codec, rng = Codec(replace(NARROW, sections=128, samples=500)), np.random.default_rng(seed)
    sent = rng.integers(0, 32, (100, 128))
    samples = rng.normal(codec.superpose(sent), 1 / 3)
    lost = [
        np.sum(np.mean(decided != sent, axis=1) > 0.1)
        for decided in (codec.decide(samples, 1 / 9)[0], plain_amp(codec.dictionary, samples, 60))
    ]
    assert lost[0] <= lost[1] + 1


@pytest.mark.slow
@pytest.mark.parametrize("decoder", ["amp", "cholesky", "oracle"])
def test_soft_decoders_get_through_a_narrow_stretch_to_the_predicted_error_rate(decoder):
    samples, sent = link(NARROW, 120, 9)
    decided = run_block(blocks.SoftDecoder(decoder=decoder), samples, sent)
    predicted = theory.UpdateFunction.of(NARROW).section_error_rate()
    assert np.mean(decided.values != sent.values) == pytest.approx(predicted, rel=0.5)


def test_deterministic_weights_go_on_through_a_slow_stretch():
    ones = np.ones(1)
    rates = np.array([0, 0.4, 0.41, 0.42, 0.6, 0.9, 0.901, 0.901])
    statistic = Deterministic(Received(np.ones((1, 9)), 9 * ones, ones / 9), lambda _: rates)
    rng, stalled = np.random.default_rng(0), []
    for _ in range(6):
        statistic.update(None, rng.normal(size=(1, 9)))
        stalled.append(statistic.stalled()[0])
    assert stalled == [False] * 5 + [True]


def test_the_shipped_flowgraph_from_the_command_line(cli):
    settings = ["--set", "dictionary=Spread", "--set", "decoder=layered", "--set", "snr=10"]
    results = json.loads(cli("run", "thesis", *settings, "--json").stdout)
    assert results["sections"]["section_error_rate"] == pytest.approx(6.4e-3, rel=0.25)
    assert results["ber"]["frame_errors"] == 0


@pytest.mark.parametrize("kind", DICTIONARIES)
@pytest.mark.parametrize("decoder", DECODERS)
def test_every_pair_decodes_survives_junk_and_ignores_batching(kind, decoder):
    code = Code(sections=30, section_size=32, samples=1500, snr=3, dictionary=kind)
    samples, sent = link(code, 6, 3)
    samples.values[:, ::50] = np.nan
    samples.values[3:] = np.array([0, np.inf, 1e30])[:, None]
    block = blocks.SoftDecoder(decoder=decoder, trace=True)
    decided = run_block(block, samples, sent)
    assert np.mean(decided.values[:3] != sent.values[:3]) < (
        0.1 if decoder == "threshold" else 0.01
    )
    assert np.isfinite(decided.certainty).all()
    assert decided.trace["weights"][:3, -1].mean() > 0.9
    check_block(block, samples[:3], sent[:3], ignore=["certainty", "trace"])


def test_only_the_oracle_sees_what_was_sent():
    samples, sent = link(replace(figures.OPERATING_POINT, dictionary="hadamard"), 2, 5)
    lie = replace(sent, values=sent.values ^ 1)
    for decoder in DECODERS:
        block = blocks.SoftDecoder(decoder=decoder, trace=True)
        same = (
            run_block(block, samples, sent).values == run_block(block, samples, lie).values
        ).all()
        assert same == (decoder != "oracle")


@pytest.mark.parametrize("kind", ["gaussian", "spread"])
def test_no_decoder_beats_least_squares(kind):
    code = Code(
        sections=3, section_size=8, samples=24, snr=1.5, allocation="constant", dictionary=kind
    )
    samples, sent = link(code, 1500, 1.5)

    def lost(decoder):
        decided = run_block(blocks.SoftDecoder(decoder=decoder), samples, sent)
        return (decided.values != sent.values).any(axis=1)

    best = lost("least_squares")
    assert 0.02 < best.mean() < 0.7
    for decoder in "auto", "amp", "cholesky", "deterministic", "residual", "threshold":
        other = lost(decoder)
        assert best.sum() - other.sum() < 3 * (best != other).sum() ** 0.5 + 1


def test_what_is_too_big_is_refused_with_an_alternative():
    with pytest.raises(InputError, match=r"3\.8 GiB.*hadamard or spread"):
        replace(figures.THEORY_POINT, dictionary="gaussian")
    with pytest.raises(InputError, match=r"2\^8736 codewords.*'amp'"):
        Codec(decoder="least_squares").decode(np.zeros((1, 8344)))
    with pytest.raises(InputError, match="needs the spread"):
        Codec(figures.THEORY_POINT, "layered").decode(np.zeros((1, 3840)))
    with pytest.raises(InputError, match="input 'sent'"):
        Codec(decoder="oracle").decode(np.zeros((1, 8344)))


def test_all_seven_figures_are_drawn(monkeypatch):
    monkeypatch.setattr(
        figures, "OPERATING_POINT", replace(figures.OPERATING_POINT, dictionary="hadamard")
    )
    drawn = []
    figures.draw_figures(Path("out"), figures.Trials(2, 2, 2), drawn.append)
    assert [path.read_bytes()[1:4] for path in drawn] == [b"PNG"] * 7


@pytest.mark.parametrize("kind", ["spread", "hadamard"])
def test_a_dictionary_converts_or_refuses_what_a_users_decoder_gives_it(kind):
    dictionary = Codec({"sections": 16, "samples": 99, "snr": 1, "dictionary": kind}).dictionary
    frames = np.random.default_rng(0).normal(size=(2, 99))
    assert (dictionary.correlate(frames) == dictionary.correlate(frames.astype("f4"))).all()
    for wrong in frames[0], frames[:, 1:]:
        with pytest.raises(InputError, match="shape"):
            dictionary.correlate(wrong)
