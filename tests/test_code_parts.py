"""Other kinds of code, a code's parts, and decoders as objects."""

import threading
import tomllib
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, add_noise, batches, random_payloads
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import (
    Block,
    Code,
    Codec,
    Decoder,
    Flowgraph,
    FrameCode,
    InputError,
    Payloads,
    Samples,
    StreamcodecError,
    blocks,
    decoders,
    load_flowgraph,
    theory,
)
from streamcodec.codes.profiles import code_from_table, profile_names, profile_text, resolve
from streamcodec.lab import Sweep
from streamcodec.lab.design import Design
from streamcodec.testing import run_block


class Repetition(FrameCode):
    payload_bytes, frame_samples = 20, 480


class Repeat(Block):
    def process(self, payloads: Payloads) -> Samples:
        signs = 1 - 2 * np.unpackbits(payloads.values, axis=1).astype(np.float32)
        return payloads.into(Samples, values=signs.repeat(3, axis=1), noise_variance=0.0)


class AddUp(Block):
    def process(self, samples: Samples) -> Payloads:
        bits = samples.values.reshape(len(samples), -1, 3).sum(axis=2) < 0
        ok = np.ones(len(samples), bool)
        return samples.into(Payloads, values=np.packbits(bits, axis=1), ok=ok)


@pytest.mark.parametrize("settings", [{"profile": Repetition()}, {"payload_bytes": 20}])
def test_a_users_own_code_is_swept(settings):
    """Repeating gains nothing for each bit's energy, so it matches BPSK."""
    source, ber = blocks.BitSource(**settings), blocks.BerSink()
    link = Repeat() >> blocks.Awgn(snr=1) >> AddUp()
    graph = Flowgraph(source >> link >> ber, source >> ber.reference)
    with Sweep(max_frames=2000, max_errors=2000, workers=1) as sweep:
        row = sweep.curve(graph, "ebn0_db", [3])[0].total
    assert row.rate == pytest.approx(1 / 3)
    assert row.tally.bit_error_rate == pytest.approx(theory.pam_bit_error_rate(3, 1), rel=0.05)


def test_uncoded_pam_counts_as_the_released_flowgraph_does():
    released = Path(__file__).parent / "released/0.1.0/flowgraphs/pam.yaml"
    old, new = (load_flowgraph(f, bits=3, frames=40).run()["ber"] for f in (released, "pam"))
    assert (new.bits, new.bit_errors) == (old.bits, old.bit_errors)


def test_sparc_blocks_refuse_another_kind_of_code():
    payloads = run_block(blocks.BitSource(payload_bytes=20, frames=1))
    for block, *inputs in [
        (blocks.RsEncoder(), payloads),
        (blocks.SoftDecoder(), run_block(blocks.PamModulator(), payloads)),
        (blocks.SymbolSource(profile=Repetition(), frames=1),),
    ]:
        with pytest.raises(StreamcodecError, match="needs a sparse superposition code, not"):
            run_block(block, *inputs)
    with pytest.raises(InputError, match="not both"):
        blocks.BitSource(payload_bytes=20, profile="block-1")


def test_side_fields_pass_through_the_coding_blocks():
    item = replace(batches()[0], due=np.ones((7, 2)))
    for kind in blocks.RsEncoder, blocks.SparcEncoder, blocks.SoftDecoder, blocks.RsDecoder:
        item = run_block(kind(), item)
    assert item.due.shape == (7, 2)


SIZES = {"sections": 32, "samples": 400, "snr": 3.0}
LEVELS = {"levels": [[8, 3.0], [24, 0.0]]}


@pytest.mark.parametrize(
    ("rest", "name", "value"),
    [
        ({}, "growth", 1),
        ({"dictionary": "hadamard"}, "overhang", 0.5),
        ({}, "level_from", 0.5),
        ({"allocation": "exponential"}, "level_from", 0.5),
        ({"allocation": "levelled"}, "slope", 0),
        ({"window": 64}, "slope", 2),
        ({"window": 64}, "allocation", "iterative"),
        (LEVELS, "slope", 2),
        (LEVELS, "allocation", "constant"),
        (LEVELS, "allocation", "iterative"),
        ({"powers": [1] * 32}, "allocation", "levelled"),
    ],
)
def test_a_parameter_with_no_effect_is_refused(rest, name, value):
    for make in (
        lambda: Code(**SIZES | rest | {name: value}),
        lambda: replace(Code(**SIZES | rest), **{name: value}),
        lambda: code_from_table({"format": 1} | SIZES | rest | {name: value}),
    ):
        with pytest.raises(InputError, match=f"{name} has no effect"):
            make()


@given(
    st.fixed_dictionaries(
        {
            "allocation": st.sampled_from(["constant", "exponential", "levelled", "iterative"]),
            "level_from": st.sampled_from([0.7, 0.2]),
            "slope": st.sampled_from([1.0, 3.0]),
            "window": st.sampled_from([0, 100]),
            "growth": st.sampled_from([0.0, 2.0]),
            "overhang": st.sampled_from([0.0, 0.5]),
        }
    ),
    st.sampled_from([{}, LEVELS, {"powers": [2.0] * 16 + [1.0] * 16}]),
)
def test_a_table_of_every_parameter_opens_and_keeps_those_that_count(stored, listed):
    """Release 0.1.0 wrote such tables. docs/formats.md says which parameters count."""
    code = code_from_table({"format": 1} | SIZES | stored | listed)
    rule = None if listed or stored["window"] else stored["allocation"]
    used = {"window", "allocation" * bool(rule), {"levelled": "level_from"}.get(rule)}
    used |= {"slope" * (rule == "iterative"), *["growth", "overhang"] * bool(stored["window"])}
    written = tomllib.loads(profile_text(code))
    assert {k: written[k] for k in stored if k in written} == {
        k: stored[k] for k in stored if k in used
    }
    assert code_from_table(written) == code
    assert hash(code_from_table(written)) == hash(code)


def test_each_profile_is_written_as_it_is_and_parts_hold_only_their_own_settings():
    for code in map(resolve, profile_names()):
        assert code_from_table(tomllib.loads(profile_text(code))) == code
    code = Code(**SIZES, allocation="levelled", level_from=0.4, dictionary="hadamard", seed=3)
    assert (vars(code.power_rule), vars(code.dictionary_kind)) == ({"level_from": 0.4}, {"seed": 3})
    assert code != replace(code, level_from=0.5)
    assert Code(**SIZES) == Code(**SIZES, allocation="Iterative")
    assert {field.name for field in fields(Code)} >= code.table.keys()


@pytest.mark.parametrize("fixed", [{"slope": 1.2}, {"allocation": "levelled", "level_from": 0.6}])
def test_design_keeps_a_power_rule_that_is_fixed(fixed):
    proposals = Design(rate=1.5, payload_bytes=300, fixed=fixed).proposals(4)
    assert proposals
    assert all(code.table.items() >= fixed.items() for code in proposals)


class Matched(Decoder):
    """Each section's largest correlation, which will do at a very low rate."""

    rows: int | None = None

    def decide(self, context, samples, noise):
        products = context.dictionary.correlate(samples[: self.rows])
        symbols = np.concatenate([products, -products], axis=2).argmax(axis=2)
        return symbols, np.ones(symbols.shape)


def test_a_users_decoder_runs_in_codec_and_block():
    code = Code(sections=8, samples=4000, snr=1, allocation="constant")
    payloads, symbols, samples = batches(code)
    decoded = Codec(code, Matched()).decode(samples.values, threads=2)
    assert decoded.ok.all()
    assert (decoded.payloads == payloads.values).all()
    decided = run_block(blocks.SoftDecoder(decoder=Matched()), samples)
    assert (decided.values == symbols.values).all()
    assert (decided.certainty == 1).all()
    with pytest.raises(InputError, match=r"of shape \(7, 8\)"):
        Codec(code, Matched(rows=1)).decode(samples.values, threads=1)


def test_a_name_with_the_blocks_settings_is_the_object_with_its_own():
    samples = batches()[2]
    by_name, by_object, other = (
        run_block(blocks.SoftDecoder(trace=True, **settings), samples).trace
        for settings in (
            {"decoder": "Threshold", "threshold": 3},
            {"decoder": decoders.Threshold(threshold=3)},
            {"decoder": "threshold"},
        )
    )
    assert (by_name == by_object).all()
    assert (by_name != other).any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Codec(SMALL, "apm"), "Did you mean 'amp'"),
        (lambda: Codec(SMALL, decoders.Amp), "a name or an object"),
        (lambda: blocks.SoftDecoder(decoder="apm"), "Did you mean 'amp'"),
        (lambda: blocks.SoftDecoder(decoder=decoders.Amp), "a name or an object"),
        (lambda: blocks.SoftDecoder(decoder=Matched(), threshold=1), "to the decoder object"),
        (lambda: decoders.Amp(threshold=1), "unknown setting"),
    ],
)
def test_a_wrong_decoder_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("allowed", [0, 1])
def test_decode_makes_do_with_the_threads_that_it_can_start(allowed, monkeypatch):
    codec, start, left = Codec(SMALL), threading.Thread.start, [True] * allowed
    payloads = random_payloads(codec, 9)

    def limited(thread):
        if not (left and left.pop()):
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited)
    decoded = codec.decode(*add_noise(codec, codec.encode(payloads), 9), threads=4)
    assert decoded.ok.all()
    assert (decoded.payloads == payloads).all()
