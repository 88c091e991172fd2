"""Follows each sensor's level: a running median, which moves once a change has lasted."""

import numpy as np

from .state import LEVEL_BLOCKS, Memory, Profiles
from .streams import Blocks, Streams


def follow_levels(
    streams: Streams,
    times: np.ndarray,
    residuals: np.ndarray,
    settle: float,
    profiles: Profiles,
    memory: Memory,
) -> np.ndarray:
    """[points, sensors]: the median of the means of the blocks before each point's own.

    Half of those blocks make up `settle`. It is NaN in an entity's first block.
    """
    blocks = Blocks(streams, times // (settle / (LEVEL_BLOCKS // 2 + 1)), memory.level_block)
    is_known = ~np.isnan(residuals)
    sums = np.add.reduceat(np.stack([np.where(is_known, residuals, 0), is_known], 1), blocks.firsts)
    levels = np.empty_like(sums[:, 0])
    for own, entities, ended in blocks.in_turn():
        if len(ended):
            _end_block(ended, profiles, memory)
        levels[own] = memory.level[entities]
        memory.level_sums[entities] += sums[own]
    return levels[blocks.of_point]


def starting_level(recent: np.ndarray, entities: np.ndarray, profiles: Profiles) -> np.ndarray:
    """Training's last level, moved towards `recent` [entities, n, sensors] by up to its drift."""
    level, drift = profiles.level[entities], profiles.drift[entities]
    count = np.maximum(np.sum(~np.isnan(recent), axis=1), 1)
    return level + np.clip(np.nansum(recent - level[:, None], axis=1) / count, -drift, drift)


def _end_block(entities: np.ndarray, profiles: Profiles, memory: Memory) -> None:
    total, count = memory.level_sums[entities].swapaxes(0, 1)
    mean = np.where(count, total / np.maximum(count, 1), memory.level[entities])
    means = np.concatenate([memory.level_means[entities, 1:], mean[:, None]], axis=1)
    memory.level_means[entities], memory.level_sums[entities] = means, 0
    if (is_unknown := np.isnan(means)).any():
        means = np.where(is_unknown, starting_level(means, entities, profiles)[:, None], means)
    memory.level[entities] = np.sort(means, axis=1)[:, LEVEL_BLOCKS // 2]
