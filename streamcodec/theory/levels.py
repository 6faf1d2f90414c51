"""The power allocation that keeps the update function furthest above the diagonal."""

import numpy as np

from .section import expected_weight, section_error_probability

_GRID = 140


def best_levels(
    sections: int, section_size: int, samples: int, snr: float, error_rate: float
) -> list[tuple[int, float]] | None:
    """[sections, dB] pairs for the spread dictionary, or None if there are none.

    What is unknown after a step is linear in the share of sections at each power level. So a
    linear program can make it fall by the largest margin at every stage, while the section error
    rate at the end stays at `error_rate`. The answer has only a few levels.
    """
    from scipy.optimize import linprog

    noise = 1 / snr
    levels = np.geomspace(40 * (1 + noise), 8 * noise, _GRID) / samples
    last = noise * (1.03 + 10 * error_rate)
    stages = np.geomspace(min(last, 1 + noise), 1 + noise, _GRID)[:, None]
    unknown = 1 - expected_weight(np.sqrt(samples * levels / stages), section_size, signed=True)
    room = 1 - noise / stages
    final_shifts = np.sqrt(samples * levels / (noise * (1 + 8 * error_rate)))
    wrong = section_error_probability(final_shifts, section_size, signed=True)
    solution = linprog(
        np.r_[np.zeros(_GRID), -1],
        A_ub=np.vstack([
            np.hstack([sections * levels * unknown / stages, np.sqrt(room)]),
            np.r_[wrong / error_rate, 0],
            np.r_[sections * levels, 0],
        ]),
        b_ub=np.r_[room[:, 0], 1, 1],
        A_eq=[np.r_[np.ones(_GRID), 0]],
        b_eq=[1],
    )  # fmt: skip
    if not solution.success:
        return None
    counts = np.diff(np.rint(np.cumsum(solution.x[:-1]) * sections), prepend=0).astype(int)
    groups: list[list[int]] = []
    for index in np.flatnonzero(counts).tolist():  # neighbours on the grid stand for one level
        if groups and levels[groups[-1][0]] < 1.26 * levels[index]:
            groups[-1].append(index)
        else:
            groups.append([index])
    powers = np.array([np.average(levels[group], weights=counts[group]) for group in groups])
    decibels = np.round(10 * np.log10(powers / powers[-1]), 2).tolist()
    return [(int(counts[g].sum()), db) for g, db in zip(groups, decibels, strict=True)]
