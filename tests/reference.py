"""What each kernel computes, in plain NumPy and double precision."""

import numpy as np
from scipy.linalg import hadamard
from scipy.special import softmax

from streamcodec.support import splitmix

TILE = 16
ERASED = 1e6


def chips(layout, tile):
    """Where a tile's chips lie, and their signed amplitudes: both (chips, 16 sections)."""
    rows = slice(tile * layout.chips, (tile + 1) * layout.chips)
    gain = layout.gain[tile * TILE : (tile + 1) * TILE].astype(float)
    return layout.offset[rows, None] + np.arange(TILE), layout.amplitude[rows, None] * gain


def patterns(layout):
    """Each symbol's chips: a Hadamard row or its opposite."""
    rows = hadamard(layout.chips)[: layout.choices]
    return np.vstack([rows, -rows])


def spread_columns(layout):
    """The whole spread dictionary: (sections, symbols, samples)."""
    columns = np.zeros((layout.sections, 2 * layout.choices, len(layout.power)))
    for section, column in enumerate(columns):
        at, amplitude = (part[:, section % TILE] for part in chips(layout, section // TILE))
        np.add.at(column.T, at, (patterns(layout) * amplitude).T)
    return columns


def chip_power(layout):
    power = np.zeros(len(layout.power))
    for tile in range(len(layout.gain) // TILE):
        at, amplitude = chips(layout, tile)
        np.add.at(power, at, amplitude**2)
    return power


def initialise(layout, samples, noise, floor):
    """The residual and its variance before any step."""
    variance = layout.power + np.maximum(noise, floor).astype(float)
    usable = (variance < ERASED) & (samples.astype(float) ** 2 < 100 * variance)
    return np.where(usable, samples, 0), np.where(usable, variance, ERASED)


def chip_llr(layout, tile, residual, variance, own, floor):
    """Half the log-odds that each chip is positive, from its sample less all other chips."""
    at, amplitude = chips(layout, tile)
    others = np.maximum(variance[at] - amplitude**2 + own**2, floor)
    return np.clip(amplitude * (residual[at] + own) / others, -4, 4)


def tile_step(layout, tile, residual, variance, own, floor, damping, prior=1.0):
    """Each symbol's weight (symbols, 16), and the new estimates, residual and variance."""
    at, amplitude = chips(layout, tile)
    llr = damping * chip_llr(layout, tile, residual, variance, own, floor)
    weights = softmax(patterns(layout) @ llr + np.log(prior), axis=0)
    # A chip's estimate leaves out its own sample.
    mean, alone = patterns(layout).T @ weights, np.tanh(llr)
    new = amplitude * (mean - alone) / (1 - mean * alone)
    residual, variance = residual.astype(float), variance.astype(float)
    np.subtract.at(residual, at, new - own)
    np.subtract.at(variance, at, new**2 - own**2)
    return weights, new, residual, variance


def sum_of(distributions):
    """The distribution of the sum, in GF(256), of independent symbols."""
    values = np.arange(256)
    total = (values == 0).astype(float)
    for distribution in distributions:
        total = total[values[:, None] ^ values] @ distribution
    return total


def check_sweep(layout, graph, residual, variance, estimates, sent, floor, damping):
    """One sweep with the parity checks. `sent` is (sections, 2 edges, 256): what each section last
    gave each of its checks for its term in the sum. Returns each section's weights and the rest."""
    sections, estimates, sent = np.arange(layout.sections), estimates.copy(), sent.copy()
    tile_of = sections // TILE
    check = graph.check[tile_of] * TILE + (sections[:, None] + graph.turn[tile_of]) % TILE
    weights = []
    for tile, own in enumerate(estimates):
        state = layout, tile, residual, variance, own, floor
        likelihood = softmax(damping * patterns(layout) @ chip_llr(*state), axis=0)
        from_check = np.empty((2, 256, TILE))
        for lane, section in enumerate(sections[tile_of == tile]):
            for edge in range(2):
                others = (check == check[section, edge]) & (sections != section)[:, None]
                term = np.maximum(256 * sum_of(sent[others]), 1e-4)
                from_check[edge, :, lane] = term[graph.product[tile, edge]]
        for edge in range(2):
            message = likelihood * from_check[1 - edge]
            terms = graph.product[tile, edge]
            sent[tile * TILE : (tile + 1) * TILE, edge, terms] = (message / message.sum(axis=0)).T
        weight, estimates[tile], residual, variance = tile_step(
            *state, damping, from_check.prod(axis=0)
        )
        weights.append(weight.T)
    return np.vstack(weights), residual, variance, estimates, sent


def measure_noise(residual, variance, floor):
    """The factor for log-likelihood ratios, and the variances' harmonic mean."""
    variance = np.maximum(variance, floor).astype(float)
    usable = max(np.sum(variance < ERASED / 2), 1)
    return usable / max(np.sum(residual**2 / variance), usable), usable / np.sum(1 / variance)


def noise_floor(noise, design_noise):
    """The design's noise, lowered in steps of 1.5 until a channel with some worse samples has the
    capacity of 1.5 times the design's snr, one step ahead."""
    noise = noise[:: len(noise) // 400 | 1].astype(float)
    floors = design_noise / 1.5 ** np.arange(8)
    if noise.max() <= design_noise:
        return design_noise
    for floor in floors:
        variance = np.where(noise < ERASED, np.maximum(noise, floor / 1.5), ERASED)
        if np.log1p(1 / variance).mean() > np.log1p(1.5 / design_noise):
            return floor
    return floors[-1]


def fit_sums(samples, noise, floor, residual, variance):
    usable = variance < ERASED / 2
    y, v, r, predicted = (
        part[usable].astype(float) for part in (samples, noise, residual, variance)
    )
    e, f, w = y - r, np.maximum(v, floor), 1 / np.maximum(predicted, floor)
    terms = e != 0, w * e * e, w * e * r, (w * e * y) ** 2, w * r * r * (e != 0)
    terms += (w * f) ** 2, w * f * (w * r * r - 1), w * w * f * v, (w * v) ** 2
    return [term.sum() for term in terms]


def regroup(source, source_bits, count, bits):
    """Most significant bit first, with zeros after the end."""
    string = (source[:, None] >> np.arange(source_bits)[::-1] & 1).ravel()
    string = np.pad(string, (0, count * bits))[: count * bits]
    return string.reshape(count, bits) @ (1 << np.arange(bits)[::-1])


def random_words(key, number, count):
    """A frame's words come from a generator that its number picks."""
    return splitmix.stream(int(splitmix.stream(key, 1, number)[0]), count)


def normals(key, number, count):
    """Box-Muller: the top 31 bits and 9 more give the radius, and the lowest 23 the angle."""
    words, half = random_words(key, number, (count + 1) // 2).astype(object), count // 2
    uniform = ((words >> 33 << 9 | words >> 23 & 511).astype(float) + 0.5) / 2**40
    angle = 2 * np.pi * ((words & 2**23 - 1).astype(float) + 0.5 - 2**22) / 2**23
    sine, cosine = np.sqrt(-2 * np.log(uniform)) * [np.sin(angle), np.cos(angle)]
    return np.concatenate([sine[:half], cosine[:half], sine[half:]])


def interpolate(table, signal, instant):
    """The filters of the two nearest phases, mixed linearly. `table` is (phases + 1, taps)."""
    phases, taps = len(table) - 1, table.shape[1]
    first = int(np.floor(instant)) - taps // 2 + 1
    if first < 0 or first + taps > len(signal):
        return 0.0
    phase, between = divmod(instant % 1 * phases, 1)
    return [1 - between, between] @ table[int(phase) :][:2] @ signal[first : first + taps]
