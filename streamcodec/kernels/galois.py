"""Reed-Solomon arithmetic over GF(2**m): division, error location and correction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Ints, Words
from .jit import helper, inline, kernel
from .lanes import WIDTH, load, store, xor

ROW_WORDS = 32  # the rows of `multiples` are padded to whole registers of any width


class Tables(NamedTuple):
    """A field and a generator polynomial whose roots are α**0 to α**(parity − 1)."""

    order: int  # 2**m − 1
    parity: int
    # log[0] is 2 * order and exp is zero from there on, so a product needs no branch.
    exp: Words
    log: NDArray[np.int32]
    multiples: Words  # the generator times each low byte (rows 0 to 255) and each high byte


class Workspace(NamedTuple):
    dividend: Words  # a word, and room for a row of `multiples` after it
    syndromes: Ints
    locator: Ints
    previous: Ints
    spare: Ints
    roots: Ints


@kernel
def fill_powers(polynomial: int, powers: Words) -> None:
    element = 1
    for index in range(len(powers)):
        powers[index] = element
        element <<= 1
        if element > len(powers):
            element ^= polynomial


@inline
def _times(tables: Tables, left: int, right: int) -> int:
    logs = tables.log[np.uint64(left)] + tables.log[np.uint64(right)]
    return int(tables.exp[np.uint64(logs)])


@inline
def _over(tables: Tables, left: int, right: int) -> int:
    return int(tables.exp[tables.log[left] + tables.order - tables.log[right]])


@helper
def _evaluate(tables: Tables, coefficients: Ints, count: int, log_x: int) -> int:
    """The sum of coefficients[i] * x**i."""
    value = power = 0
    for index in range(count):
        value ^= tables.exp[np.uint64(tables.log[np.uint64(coefficients[index])] + power)]
        power += log_x
        power -= tables.order * (power >= tables.order)
    return value


@helper
def _divide(tables: Tables, dividend: Words, steps: int) -> None:
    """Long division by the generator. The remainder is left at dividend[steps:]."""
    width = len(tables.multiples) // 512
    for index in range(steps):
        lead = dividend[np.uint64(index)]
        low, high = (lead & 255) * width, (256 + (lead >> 8)) * width
        for at in range(0, tables.parity, 2 * WIDTH):
            product = xor(load(tables.multiples, low + at), load(tables.multiples, high + at))
            store(dividend, index + 1 + at, xor(load(dividend, index + 1 + at), product))


@kernel
def fill_parity(tables: Tables, words: Words, dividend: Words) -> None:
    """Overwrite the last `parity` symbols of each word with its parity."""
    length = words.shape[1]
    data = length - tables.parity
    for index in range(len(words)):
        for at in range(length):
            dividend[at] = words[index, at] if at < data else 0
        _divide(tables, dividend, data)
        for at in range(data, length):
            words[index, at] = dividend[at]


@helper
def start_locator(tables: Tables, space: Workspace) -> None:
    for index in range(tables.parity + 1):
        space.locator[index] = index == 0


@helper
def locate(tables: Tables, space: Workspace, length: int, erasures: int) -> int:
    """Berlekamp-Massey on the word in `dividend`, from the erasures' locator. Returns the number
    of errors and erasures that it takes to explain the word."""
    parity, locator, previous = tables.parity, space.locator, space.previous
    _divide(tables, space.dividend, length - parity)
    differs = 0
    for index in range(parity):
        space.spare[index] = space.dividend[length - 1 - index]
        differs |= space.spare[index]
    if not differs:
        return 0
    for index in range(parity):
        space.syndromes[index] = _evaluate(tables, space.spare, parity, index)
    for index in range(parity + 1):
        previous[index] = locator[index]
    degree, previous_degree, shift, last_miss = erasures, erasures, 1, 1
    for step in range(erasures, parity):
        miss = 0
        for index in range(min(degree, step) + 1):
            miss ^= _times(tables, locator[index], space.syndromes[step - index])
        if miss:
            factor, grows = _over(tables, miss, last_miss), 2 * degree <= step + erasures
            for index in range(degree + 1):
                space.spare[index] = locator[index]
            for index in range(min(previous_degree, parity - shift) + 1):
                locator[index + shift] ^= _times(tables, factor, previous[index])
            if grows:
                for index in range(degree + 1):
                    previous[index] = space.spare[index]
                previous_degree, degree = degree, step + 1 + erasures - degree
                shift, last_miss = 0, miss
        shift += 1
    return degree


@helper
def _find_roots(tables: Tables, space: Workspace, length: int, degree: int) -> int:
    """Chien search. Lists the powers of x, counted from the word's end, that are damaged."""
    values, order = space.dividend, tables.order
    for at in range(length):
        values[at] = 1
    for index in range(1, degree + 1):
        if space.locator[index]:
            power = int(tables.log[space.locator[index]]) + order
            at = 0
            while at < length:  # in runs, so that the inner loop need not wrap the exponent
                run = min(length - at, power // index + 1)
                for step in range(run):
                    values[np.uint64(at + step)] ^= tables.exp[np.uint64(power - step * index)]
                at += run
                power = (power - run * index) % order + order
    found = 0
    for at in range(length):
        if values[at] == 0 and found < degree:
            space.roots[found] = at
            found += 1
    return found


@helper
def _correct(tables: Tables, space: Workspace, word: Words, erased: Bools) -> bool:
    length, order, locator = len(word), tables.order, space.locator
    start_locator(tables, space)
    erasures = 0
    for at in range(length):
        space.dividend[at] = word[at]
        if erased[at]:
            erasures += 1
            if erasures > tables.parity:
                return False
            for index in range(erasures, 0, -1):
                locator[index] ^= _times(tables, locator[index - 1], tables.exp[length - 1 - at])
    degree = locate(tables, space, length, erasures)
    if degree == 0:
        return True
    if 2 * degree - erasures > tables.parity or _find_roots(tables, space, length, degree) < degree:
        return False
    # Forney: an error's value is Ω(1/X) over the odd half of the locator at 1/X.
    evaluator, odd_half = space.previous, space.spare
    for index in range(degree):
        evaluator[index] = 0
        for inner in range(index + 1):
            evaluator[index] ^= _times(tables, locator[inner], space.syndromes[index - inner])
    for index in range(degree + 1):
        odd_half[index] = locator[index] * (index & 1)
    for index in range(degree):
        inverse = (order - space.roots[index]) % order
        word[length - 1 - space.roots[index]] ^= _over(
            tables,
            _evaluate(tables, evaluator, degree, inverse),
            _evaluate(tables, odd_half, degree + 1, inverse),
        )
    return True


@kernel
def correct(tables: Tables, space: Workspace, words: Words, erased: Bools, ok: Bools) -> None:
    """Correct each word in place, or leave it as it is and clear its `ok`."""
    for index in range(len(words)):
        ok[index] = _correct(tables, space, words[index], erased[index])
