"""Reed-Solomon arithmetic over GF(2**m): division, error location and correction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Bools, Ints, Words
from .jit import helper, inline, kernel
from .lanes import TILE, Lanes, load, splat, store, xor

RUN = 2 * TILE  # symbols in one set of lanes
STRIDE = 8  # symbols that the division takes at once


class Tables(NamedTuple):
    """A field and a generator polynomial whose roots are α**0 to α**(parity − 1)."""

    order: int  # 2**m − 1
    parity: int
    # log[0] is 2 * order and exp is zero from there on, so a product needs no branch.
    exp: Words
    log: NDArray[np.int32]
    # Rows times each value of each nibble, as (runs, rows, 4, 16, RUN), flat:
    remainders: Words  # row i is x**(parity + STRIDE − 1 − i) modulo the generator
    powers: Words  # row i is α**(i j), for j below RUN


class Workspace(NamedTuple):
    dividend: Words  # these two have room for a run after their end
    syndromes: Words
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


@inline
def _times_row(multiples: Words, row: int, symbol: int) -> Lanes:
    first = 64 * row * RUN
    low = xor(
        load(multiples, first + (symbol & 15) * RUN),
        load(multiples, first + (16 + (symbol >> 4 & 15)) * RUN),
    )
    high = xor(
        load(multiples, first + (32 + (symbol >> 8 & 15)) * RUN),
        load(multiples, first + (48 + (symbol >> 12)) * RUN),
    )
    return xor(low, high)


@helper
def _evaluate_run(
    tables: Tables, coefficients: Ints, count: int, values: Words, points: int
) -> None:
    """values[j] is the polynomial at α**j, for each j below `points`."""
    for first in range(0, points, RUN):
        total, power = splat(0.0), 0
        for index in range(count):
            term = tables.exp[np.uint64(tables.log[np.uint64(coefficients[index])] + power)]
            total = xor(total, _times_row(tables.powers, index, term))
            power += first
            power -= tables.order * (power >= tables.order)
        store(values, first, total)


@helper
def _divide(tables: Tables, dividend: Words, steps: int) -> None:
    """Long division by the generator. The remainder is left at dividend[steps:]."""
    for first in range((steps - 1) % STRIDE + 1 - STRIDE, steps, STRIDE):
        for run in range(-(-tables.parity // RUN)):
            at = first + STRIDE + run * RUN
            total = splat(0.0)
            for index in range(max(0, -first), STRIDE):
                lead = dividend[np.uint64(first + index)]
                total = xor(total, _times_row(tables.remainders, run * STRIDE + index, lead))
            store(dividend, at, xor(load(dividend, at), total))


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
    _evaluate_run(tables, space.spare, parity, space.syndromes, parity)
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
    values = space.dividend
    for index in range(degree + 1):
        space.spare[index] = space.locator[degree - index]
    _evaluate_run(tables, space.spare, degree + 1, values, length)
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
        numerator = _evaluate(tables, evaluator, degree, inverse)
        denominator = _evaluate(tables, odd_half, degree + 1, inverse)
        word[length - 1 - space.roots[index]] ^= _over(tables, numerator, denominator)
    return True


@kernel
def correct(tables: Tables, space: Workspace, words: Words, erased: Bools, ok: Bools) -> None:
    """Correct each word in place, or leave it as it is and clear its `ok`."""
    for index in range(len(words)):
        ok[index] = _correct(tables, space, words[index], erased[index])
