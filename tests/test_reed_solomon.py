from functools import cache

import numpy as np
import pytest
import reedsolo
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import InputError
from streamcodec.codes.sparc.outer.frame import OuterCode
from streamcodec.codes.sparc.outer.reed_solomon import PRIMITIVE_POLYNOMIALS, ReedSolomon
from streamcodec.codes.sparc.outer.shape import OuterShape

code_for = cache(ReedSolomon)


def damage(rng, word, count, bits):
    places = rng.choice(len(word), count, replace=False)
    word[places] ^= rng.integers(1, 2**bits, count, np.uint16)
    return places


@pytest.mark.parametrize("bits", range(3, 17))
def test_words_equal_reedsolos_in_both_directions(bits):
    rng, length = np.random.default_rng(bits), min(2**bits - 1, 300)
    parity = min(length - 2, 37)
    peer = reedsolo.RSCodec(parity, nsize=2**bits - 1, c_exp=bits)
    assert peer.prim == PRIMITIVE_POLYNOMIALS[bits]
    message = rng.integers(0, 2**bits, length - parity).tolist()
    ours = ReedSolomon(parity, bits)
    word = ours.encode([message])[0]
    assert word.tolist() == list(peer.encode(message))

    damaged, erased = word.copy(), np.zeros(length, bool)
    erased[damage(rng, damaged, (parity + 3) // 2, bits)[:3]] = True
    fixed, ok = ours.correct([damaged], [erased])
    theirs = peer.decode(damaged.tolist(), erase_pos=np.flatnonzero(erased).tolist())[1]
    assert ok[0]
    assert fixed[0].tolist() == list(theirs) == word.tolist()


@given(st.data(), st.integers(2, 16), st.integers(0, 2**32))
def test_corrects_everything_within_reach(data, bits, seed):
    rng = np.random.default_rng(seed)
    length = data.draw(st.integers(1, min(2**bits - 1, 5000)))
    parity = data.draw(st.integers(0, min(length - 1, 70)))
    erasures = data.draw(st.integers(0, parity))
    code = code_for(parity, bits)
    words = code.encode(rng.integers(0, 2**bits, (10, length - parity)))
    damaged, erased = words.copy(), np.zeros(words.shape, bool)
    for word, marks in zip(damaged, erased, strict=True):
        errors = rng.integers((parity - erasures) // 2 + 1)
        marks[damage(rng, word, erasures + errors, bits)[:erasures]] = True
    fixed, ok = code.correct(damaged, erased)
    assert ok.all()
    assert (fixed == words).all()


@given(st.integers(2, 8), st.integers(1, 12), st.integers(0, 2**32))
def test_any_word_gives_a_near_codeword_or_is_left_alone(bits, parity, seed):
    rng, length = np.random.default_rng(seed), 2**bits - 1
    parity = min(parity, length - 1)
    code, words = code_for(parity, bits), rng.integers(0, 2**bits, (200, length))
    erased = rng.random(words.shape) < parity / length / 2
    fixed, ok = code.correct(words, erased)
    assert (fixed[~ok] == words[~ok]).all()
    assert (code.encode(fixed[ok, :-parity]) == fixed[ok]).all()
    assert (2 * ((fixed != words) & ~erased).sum(1) + erased.sum(1))[ok].max(initial=0) <= parity


@pytest.mark.parametrize(
    "words", [[[256] * 9], [[-1] * 9], [[1] * 256], [[1] * 4], [1] * 9, [[0.5] * 9]]
)
def test_refuses_what_is_not_a_word(words):
    with pytest.raises(InputError):
        ReedSolomon(4).correct(words)


def test_crc_catches_what_reed_solomon_miscorrects():
    outer, rng = OuterCode(OuterShape(250, 8, 4)), np.random.default_rng(0)
    payloads = rng.integers(0, 256, (300, outer.shape.payload_bytes))
    symbols = outer.encode(payloads)
    for frame in symbols:
        damage(rng, frame[4:], 3, 8)
    assert outer.reed_solomon.correct(np.roll(symbols, -4, axis=1))[1].mean() > 0.3
    assert not outer.decode(symbols)[1].any()


def test_doubtful_sections_are_retried_as_erasures():
    outer, rng = OuterCode(OuterShape(1000, 7, 20)), np.random.default_rng(0)
    payloads = rng.integers(0, 256, (1, outer.shape.payload_bytes))
    symbols, certainty = outer.encode(payloads), np.ones((1, 1000))
    certainty[0, 100 + damage(rng, symbols[0, 100:], 15, 7)[:12]] = 0.4
    assert not outer.decode(symbols)[1][0]
    decoded, ok = outer.decode(symbols, certainty)
    assert ok[0]
    assert (decoded == payloads).all()
