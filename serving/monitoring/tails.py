"""Thresholds that allow for heavy tails, and go on learning them from each block's peaks.

A normal signal keeps the threshold of the normal distribution. A bursty one must beat its own
record, as far as its lesser peaks make that record plausible. So a fault that stands far from all
ordinary peaks does not hide its own repetition.
"""

from functools import cache

import numpy as np

from .signals import COUNT
from .state import Memory, Profiles
from .streams import Blocks, Streams

BLOCK_POINTS = 50
QUANTILES = np.array([0.5, 0.9])
LEARNING_RATE = 0.1
RECORD_DECAY = 0.998
"""For each block, which halves a record in 17,000 points."""
RATIOS = (1.3, 4)
"""The bounds of the decile over the median. The lower is that of the normal distribution."""
MARGIN, EXTRAPOLATION = 0.5, 2.5
"""In powers of that ratio: how far a threshold lies above the record, and at most the decile."""
FAULT = 1.5
"""A peak of this many thresholds is no part of a tail."""
BURSTY = 1.3
"""A signal is, if its tail raises its threshold by this factor."""
GROWTH = 4
"""A threshold rises by at most this factor in the settling time, or a slow fault would push it."""
PER_POINTS = 10_000
DEFAULT_FALSE_EVENTS = 1.0

_SCORES = np.linspace(1, 10, 901)


def p_values(scores: np.ndarray, sensors: int) -> np.ndarray:
    """Bounds the chance that any signal is this many deviations out, by Mills's inequality."""
    scores = np.clip(scores, 1, 30, dtype=np.float64)
    return np.minimum(COUNT * sensors * np.exp(-(scores**2) / 2) / scores * (2 / np.pi) ** 0.5, 1)


@cache
def threshold(false_events: float, sensors: int) -> float:
    """The score that normal points exceed this often in `PER_POINTS`."""
    logs = -np.log(p_values(_SCORES, sensors))
    return float(np.interp(-np.log(false_events / PER_POINTS), logs, _SCORES))


def block_peaks(sizes: np.ndarray) -> np.ndarray:
    """The greatest of each block of one entity's sizes [points, ...]."""
    return np.maximum.reduceat(sizes, np.arange(0, len(sizes), BLOCK_POINTS))


def fit_tails(sizes: np.ndarray) -> np.ndarray:
    """[3, ...], from one entity's sizes [points, ...] in standard deviations."""
    peaks = block_peaks(sizes).clip(1)
    median, decile, record = np.quantile(peaks, [*QUANTILES, 1], axis=0, method="lower")
    # A short history has not met its record yet.
    unseen = max(np.log10(PER_POINTS / len(sizes)), 0)
    record *= np.clip(decile / median, *RATIOS) ** (MARGIN * unseen)
    return np.stack([median, decile, record])


def follow_tails(
    streams: Streams,
    times: np.ndarray,
    sizes: np.ndarray,
    settle: float,
    profiles: Profiles,
    memory: Memory,
) -> np.ndarray:
    """What to divide the sizes [points, 2, signals, sensors] by, given the blocks before each."""
    block_time = BLOCK_POINTS * profiles.step
    blocks = Blocks(streams, times // block_time[streams.entities], memory.tail_block)
    peaks = np.maximum.reduceat(sizes, blocks.firsts)
    usual, factors = threshold(DEFAULT_FALSE_EVENTS, sizes.shape[-1]), np.empty_like(peaks)
    for own, entities, ended in blocks.in_turn():
        if len(ended):
            _end_block(ended, usual, settle / block_time[ended], memory)
        factors[own] = memory.factors[entities]
        memory.peaks[entities] = np.maximum(memory.peaks[entities], peaks[own])
    return factors[blocks.of_point]


def factors_of(tails: np.ndarray) -> np.ndarray:
    """By how much tails [entities, 3, ..., sensors] raise the thresholds."""
    median, decile, record = tails.swapaxes(0, 1)
    ratio = np.clip(decile / median, *RATIOS)
    bound = np.minimum(record * ratio**MARGIN, decile * ratio**EXTRAPOLATION)
    usual = threshold(DEFAULT_FALSE_EVENTS, tails.shape[-1])
    return np.maximum(bound / usual, 1)


def _end_block(entities: np.ndarray, usual: float, settle: np.ndarray, memory: Memory) -> None:
    """An alarm counts as one block, once it has ended or has outlasted `settle` blocks."""
    tails, peaks, factors = memory.tails[entities], memory.peaks[entities], memory.factors[entities]
    is_alarm = (peaks > usual * factors).any(axis=(1, 2))
    lasted = memory.held_blocks[entities] = (memory.held_blocks[entities] + 1) * is_alarm
    is_settled = (lasted > settle[:, None] + 2)[:, None, None]
    is_held = is_alarm[:, None, None] & ~is_settled
    highest = np.maximum(peaks, memory.held_peaks[entities])
    steps = (highest[:, None] > tails[:, :2]) - (1 - QUANTILES)[:, None, None, None]
    # A peak far over the threshold is a fault. It says nothing of the tail, however often it comes.
    is_fault = highest > FAULT * usual * factors
    steps *= ~is_fault[:, None]
    learned = tails[:, :2] * np.exp(LEARNING_RATE * steps)
    # Bursts or noise that have lasted so long are the new normal.
    learned = np.maximum(learned, (is_settled * peaks / RATIOS[0])[:, None])
    # A fault sets a record only for a signal that is known for its bursts.
    counted = highest * (~is_fault | is_settled | (factors > BURSTY))
    record = np.maximum(tails[:, 2] * RECORD_DECAY, counted)
    learned = np.concatenate([learned, record[:, None]], axis=1).clip(1)
    memory.tails[entities] = tails = np.where(is_held[:, None], tails, learned)
    memory.held_peaks[entities], memory.peaks[entities] = highest * is_held, 0
    growth = GROWTH ** (1 / settle.clip(1))[:, None, None, None]
    most = np.where(is_settled, np.inf, factors * growth)
    memory.factors[entities] = np.minimum(factors_of(tails), most)
