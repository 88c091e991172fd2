"""Approximate search among millions of hashes: a Faiss `IndexBinaryIVF`, memory-mapped.

k-means sorts the hashes into lists, and a query scans only the lists whose centres are nearest.
"""

from functools import cached_property
from math import ceil, isqrt
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import as_strided

from .hamming import HammingIndex, range_search
from .matches import Matches
from .progress import Progress

LISTS_FILE = "lists.faiss"
SLOTS_FILE = "slots.npy"
"""Where each row's hash lies, with the lists laid end to end. It spares a second copy of them."""

COVERAGE = 0.95
"""Queries scan as many lists as hold this share of their `NEIGHBOURS` nearest hashes."""
NEIGHBOURS = 10
TRIAL_QUERIES = 500
TRAINING_ROWS_PER_LIST = 40
ROWS_PER_ADD = 2**18


class InvertedLists:
    """The hashes that `write_lists` put in `folder`. Indexing it by places gives their hashes."""

    def __init__(self, folder: Path, probes: int) -> None:
        # A search by radius takes the count of lists from the index itself, so there are two.
        self._probing, self._whole = _mapped(folder), _mapped(folder)
        self._probing.nprobe, self._whole.nprobe = probes, self._whole.nlist
        self._slots = np.load(folder / SLOTS_FILE, mmap_mode="r")
        if len(self._slots) != len(self):
            raise ValueError("its files differ in their count of rows")

    def __len__(self) -> int:
        return self._whole.ntotal

    def __getitem__(self, places: np.ndarray) -> np.ndarray:
        memory, starts, offsets = self._layout
        slots = self._slots[places].astype(np.int64)
        lists = np.searchsorted(starts, slots, side="right") - 1
        width = self._whole.code_size
        hashes = memory[offsets[lists] + (slots - starts[lists]) * width]
        return hashes.view(np.uint8).reshape(-1, width)

    def search(
        self, queries: np.ndarray, k: int | None, radius: int | None, exact: bool
    ) -> Matches:
        """Up to `k` rows within `radius` bits of each query. `exact` scans every list."""
        index = self._whole if exact else self._probing
        if k is None:
            return range_search(index, queries, radius)
        k = min(k, len(self))
        # However large k is, choose among many more rows than that.
        options: Any = faiss.SearchParametersIVF()
        options.nprobe = max(index.nprobe, ceil(NEIGHBOURS * k * index.nlist / len(self)))
        distance, match = index.search(queries, k, params=options)
        if (short := match[:, -1] < 0).any():  # Their lists were nearly empty.
            distance[short], match[short] = self._whole.search(queries[short], k)
        return Matches.of_table(distance, match).within(radius)

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hash at each byte of the mapped lists, and each list's first slot and first byte.

        Faiss can look up only one hash in a call, and only with a map that is held in memory.
        """
        lists, width = self._whole.invlists, self._whole.code_size
        views = [
            faiss.rev_swig_ptr(lists.get_codes(number), size * width).view(f"V{width}")
            for number in range(lists.nlist)
            if (size := lists.list_size(number))
        ]
        sizes = np.array(list(map(len, views)))
        addresses = np.array([view.ctypes.data for view in views])
        offsets = addresses - addresses.min()
        span = (offsets + (sizes - 1) * width).max() + 1
        memory = as_strided(views[addresses.argmin()], (span,), (1,), writeable=False)
        return memory, np.cumsum(sizes) - sizes, offsets


def write_lists(folder: Path, hashes: np.ndarray, progress: Progress) -> int:
    """Writes the hashes as inverted lists, and gives how many of them a query should scan."""
    progress(f"Clustering {len(hashes):,} hashes")
    # Copies would draw centres to themselves, and would make a row's neighbours look easy to find.
    distinct = np.flatnonzero(~pd.DataFrame(_words(hashes)).duplicated())
    generator, bits = np.random.default_rng(0), 8 * hashes.shape[1]
    count = max(1, min(isqrt(len(hashes)), len(distinct) // TRAINING_ROWS_PER_LIST))
    sample = generator.choice(distinct, min(len(distinct), TRAINING_ROWS_PER_LIST * count), False)
    index: Any = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(bits), bits, count)
    index.cp.min_points_per_centroid = 1  # Or Faiss warns on standard error.
    index.train(hashes[sample])
    for start in range(0, len(hashes), ROWS_PER_ADD):
        progress(f"{start:,} of {len(hashes):,} hashes sorted into lists")
        index.add(hashes[start : start + ROWS_PER_ADD])
    # Faiss's own writer would not report a disk that fills as the file is closed.
    (folder / LISTS_FILE).write_bytes(faiss.serialize_index_binary(index).data)

    slots, start = np.empty(len(hashes), np.min_scalar_type(len(hashes))), 0
    for number in range(count):
        if size := index.invlists.list_size(number):
            places = faiss.rev_swig_ptr(index.invlists.get_ids(number), size)
            slots[places] = np.arange(start, start + size)
            start += size
    np.save(folder / SLOTS_FILE, slots)
    progress("Choosing how many lists to scan")
    trials = generator.choice(distinct, min(len(distinct), TRIAL_QUERIES), replace=False)
    return _probes_needed(index.quantizer, hashes[distinct], hashes[trials])


def _probes_needed(centres: Any, hashes: np.ndarray, queries: np.ndarray) -> int:
    """The fewest lists that reach `COVERAGE`, for queries that are among the distinct `hashes`."""
    nearest = HammingIndex(hashes).search(queries, NEIGHBOURS + 1)
    nearest = nearest.take(nearest.distance > 0)
    if not len(nearest.query):
        return 1
    homes = centres.search(hashes[nearest.match], 1)[1][:, 0]
    turns = np.argsort(centres.search(queries, centres.ntotal)[1], axis=1)
    return 1 + int(np.quantile(turns[nearest.query, homes], COVERAGE, method="higher"))


def _mapped(folder: Path) -> Any:
    return faiss.read_index_binary(str(folder / LISTS_FILE), faiss.IO_FLAG_MMAP_IFC)


def _words(hashes: np.ndarray) -> np.ndarray:
    return np.pad(hashes, ((0, 0), (0, -hashes.shape[1] % 8))).view(np.uint64)
