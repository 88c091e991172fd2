"""Thresholds that allow for heavy tails, and go on learning them from each block's peaks.

A normal signal keeps the threshold of the normal distribution. A bursty one must beat its own
record, as far as its lesser peaks make that record plausible. So a fault that stands far from all
ordinary peaks does not hide its own repetition.
"""

import numpy as np

from .signals import COUNT
from .state import Memory, Profiles
from .streams import Blocks, Streams

BLOCK_POINTS = 50
QUANTILES = np.array([0.5, 0.9])
LEARNING_RATE = 0.05
RECORD_DECAY = 0.998
"""For each block, which halves a record in 17,000 points."""
RECORD_MARGIN = 1.2
MAX_RATIO = 4
EXTRAPOLATION = 3
"""The tail is taken to go on for this many more steps like that from its median to its decile."""
PER_POINTS = 10_000
DEFAULT_FALSE_EVENTS = 1.0

_SCORES = np.linspace(1, 10, 901)


def p_values(scores: np.ndarray, sensors: int) -> np.ndarray:
    """Bounds the chance that any signal is this many deviations out, by Mills's inequality."""
    scores = np.clip(scores, 1, 30, dtype=np.float64)
    return np.minimum(COUNT * sensors * np.exp(-(scores**2) / 2) / scores * (2 / np.pi) ** 0.5, 1)


def threshold(false_events: float, sensors: int) -> float:
    """The score that normal points exceed this often in `PER_POINTS`."""
    logs = -np.log(p_values(_SCORES, sensors))
    return float(np.interp(-np.log(false_events / PER_POINTS), logs, _SCORES))


def fit_tails(sizes: np.ndarray) -> np.ndarray:
    """[3, ...], from one entity's sizes [points, ...] in standard deviations."""
    peaks = np.maximum.reduceat(sizes, np.arange(0, len(sizes), BLOCK_POINTS)).clip(1)
    return np.quantile(peaks, [*QUANTILES, 1], axis=0, method="lower")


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
            _end_block(ended, usual, settle / block_time[ended, None] + 2, memory)
        factors[own] = np.maximum(_bound(memory.tails[entities]) / usual, 1)
        memory.peaks[entities] = np.maximum(memory.peaks[entities], peaks[own])
    return factors[blocks.of_point]


def _bound(tails: np.ndarray) -> np.ndarray:
    median, decile, record = tails.swapaxes(0, 1)
    plausible = decile * np.clip(decile / median, 1, MAX_RATIO) ** EXTRAPOLATION
    return np.minimum(RECORD_MARGIN * record, plausible)


def _end_block(entities: np.ndarray, usual: float, patience: np.ndarray, memory: Memory) -> None:
    """An alarm counts as one block, once it has ended or has lasted for `patience` blocks."""
    tails, peaks = memory.tails[entities], memory.peaks[entities]
    is_alarm = (peaks > np.maximum(_bound(tails), usual)).any(axis=(1, 2))
    lasted = memory.held_blocks[entities] = (memory.held_blocks[entities] + 1) * is_alarm
    is_held = (is_alarm & (lasted <= patience))[:, None, None]
    peaks = np.maximum(peaks, memory.held_peaks[entities])
    steps = (peaks[:, None] > tails[:, :2]) - (1 - QUANTILES)[:, None, None, None]
    learned = tails[:, :2] * np.exp(LEARNING_RATE * steps)
    record = np.maximum(tails[:, 2] * RECORD_DECAY, peaks)
    learned = np.concatenate([learned, record[:, None]], axis=1).clip(1)
    memory.tails[entities] = np.where(is_held[:, None], tails, learned)
    memory.held_peaks[entities], memory.peaks[entities] = peaks * is_held, 0
