"""Reads some of the raw rows of an Examples artifact, at a cost that does not grow with it."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...schemas.dataset import Dataset
from . import files
from .raw_examples import LABEL, Contents, read_slices

Tensors = dict[str, np.ndarray]
Chooser = Callable[[str, int, int], Sequence[int] | np.ndarray]
"""Picks rows, given a shard's path, the number of one of its slices and that slice's length."""

MAX_SHARDS = 256
"""Shards often differ as their sources do, so a fair sample needs many of them."""


def sample_rows(examples_uri: str, split: str, max_rows: int, width: int) -> Tensors:
    """Random rows in random order, the same each time, from shards all over the split.

    Gives their raw tensors, and their labels under `LABEL`. `width` is as `read_slices` takes it.
    """
    contents, random = Contents.of(examples_uri), np.random.default_rng(0)
    shards = files.shards(examples_uri, split)
    # A fixed stride could fall in step with files that take turns, such as those of two sites.
    read = shards
    if len(shards) > MAX_SHARDS:
        read = [shards[number] for number in sorted(random.permutation(len(shards))[:MAX_SHARDS])]
    share = max_rows / contents.rows[split] * len(shards) / len(read)
    tensors = gather_rows(read, contents.dataset, width, random_share(share, random))
    order = random.permutation(len(tensors[LABEL]))[:max_rows]
    return {name: values[order] for name, values in tensors.items()}


def random_share(share: float, random: np.random.Generator) -> Chooser:
    """Picks that share of each slice, rounded up."""
    return lambda shard, part, size: random.permutation(size)[: math.ceil(share * size)]


def gather_rows(shards: Iterable[str], dataset: Dataset, width: int, choose: Chooser) -> Tensors:
    """The raw tensors and labels of the rows that `choose` picks."""
    taken = []
    for shard in shards:
        for part, (tensors, labels) in enumerate(read_slices(shard, dataset, width)):
            rows = np.array(choose(shard, part, len(labels)), int)
            taken.append({name: cells[rows] for name, cells in (tensors | {LABEL: labels}).items()})
    return {name: np.concatenate([part[name] for part in taken]) for name in taken[0]}
