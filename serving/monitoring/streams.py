"""Operations along time on many entities' points at once, which carry on from call to call.

Each gives the same result however the points are divided among calls. What must be remembered
lies in an array with a row for each entity, which the operation brings up to date.
"""

from collections.abc import Iterator

import numpy as np


class Streams:
    """Points that are grouped by entity, with each one's in the order that they came.

    Args:
        entities: For each point, its entity's row in the arrays of state.
    """

    def __init__(self, entities: np.ndarray) -> None:
        self.entities = entities
        self.firsts = np.flatnonzero(np.diff(entities, prepend=-1))
        self.lasts = np.append(self.firsts[1:], len(entities)) - 1
        self.own = entities[self.firsts]
        self.stream = np.arange(len(self.own)).repeat(self.lasts - self.firsts + 1)
        self.rank = np.arange(len(entities)) - self.firsts[self.stream]

    def windows(self, history: np.ndarray, items: np.ndarray) -> np.ndarray:
        """[points, size + 1, ...]: each item after those before it, from [entities, size, ...]."""
        size = history.shape[1]
        earlier = history[self.own].reshape(-1, *items.shape[1:])
        lags = self.rank[:, None] - np.arange(size, -1, -1)
        in_history = (self.stream + 1) * size
        in_items = len(earlier) + self.firsts[self.stream]
        places = lags + np.where(lags < 0, in_history[:, None], in_items[:, None])
        windows = np.concatenate([earlier, items]).take(places, axis=0)
        history[self.own] = windows[self.lasts, 1:]
        return windows

    def runs(self, carried: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """For how many points each of the flags [points, k] has been true, up to each point."""
        counts, seen = np.arange(1, len(flags) + 1)[:, None], self.rank[:, None] + 1
        runs = counts - np.maximum.accumulate(counts * ~flags)
        runs = np.where(runs >= seen, seen + carried[self.entities], runs)
        carried[self.own] = runs[self.lasts]
        return runs


class Blocks:
    """Divides streams into blocks of time, which follow the clock and not a count of points.

    Args:
        streams: The points.
        numbers: The number of each point's block.
        current: Each entity's open block, or NaN before its first.
    """

    def __init__(self, streams: Streams, numbers: np.ndarray, current: np.ndarray) -> None:
        is_new = numbers != (before := streams.windows(current[:, None], numbers)[:, 0])
        is_first = is_new | (streams.rank == 0)
        self.firsts, self.of_point = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self._streams = Streams(streams.entities[self.firsts])
        self._closes = (is_new & ~np.isnan(before))[self.firsts]

    def in_turn(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yields every entity's first block, then its second, and so on.

        Each turn gives the blocks, their entities, and those entities whose open block has ended.
        """
        rank = self._streams.rank
        for blocks in np.split(np.argsort(rank, kind="stable"), np.bincount(rank).cumsum()[:-1]):
            entities = self._streams.entities[blocks]
            yield blocks, entities, entities[self._closes[blocks]]
