"""What the Evaluator keeps for the report while it has the model loaded. Its size is bounded."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from ...models.measures import Sample
from ...models.measures.reconstruction import NOISES, noisy
from ...schemas.dataset import Dataset
from ..artifacts import files, raw_examples

if TYPE_CHECKING:
    from .evaluation import Contest

MOST_CELLS = 1_000_000
FEWEST_ROWS, MOST_ROWS = 32, 2000
MOST_SHARDS = 32
MOST_BYTES_OF_TEXT = 320
SHOWN = 8


class Place(NamedTuple):
    """A test row's anomaly score, and where to find the row again."""

    score: float
    shard: str
    part: int
    row: int


class Sampled(NamedTuple):
    """Test rows in random order, with the model's answers."""

    x: np.ndarray
    labels: np.ndarray
    strings: np.ndarray
    """[rows, categories and texts] as they were written, which `x` cannot give back."""
    code: np.ndarray
    reconstruction: np.ndarray
    hash: np.ndarray
    score: np.ndarray


class Strangest(NamedTuple):
    """The test rows with the highest scores."""

    x: np.ndarray
    labels: np.ndarray
    strings: np.ndarray
    reconstruction: np.ndarray
    p_value: np.ndarray
    feature_error: np.ndarray


class Denoised(NamedTuple):
    """The first sampled rows with noise added, and what the model made of them."""

    noisy: np.ndarray
    reconstruction: np.ndarray


class Generated(NamedTuple):
    x: np.ndarray


Part = TypeVar("Part", Sampled, Strangest, Denoised, Generated)


def strangest_places(scores: np.ndarray, shard: str, part: int) -> list[Place]:
    return [Place(float(scores[row]), shard, part, row) for row in np.argsort(-scores)[:SHOWN]]


def write_exhibit(contest: "Contest", shards: list[str], strangest: list[Place], uri: str) -> None:
    sampled = _sampled(contest, shards)
    parts: list[Sampled | Strangest | Denoised | Generated] = [sampled]
    goal, model = contest.manifest.goal, contest.model
    if goal == "detect":
        parts.append(_strangest(contest, sorted(strangest, reverse=True)[:SHOWN]))
    elif goal == "denoise":
        corrupt = NOISES[contest.manifest.model.measure.removesuffix("_denoising")]
        rows = Sample(sampled.x, sampled.labels, model.layout.blocks, contest.options)
        shown = noisy(corrupt, rows)[:SHOWN]
        parts.append(Denoised(shown, model.answer(shown)["reconstruction"]))
    elif goal == "generate":
        parts.append(Generated(model.sample(np.arange(2 * SHOWN))))
    for part in parts:
        buffer = io.BytesIO()
        np.savez(buffer, **part._asdict())
        files.write_bytes(buffer.getbuffer(), _path(uri, type(part)))


def read_exhibit(uri: str, part: type[Part]) -> Part | None:
    """None if the model's goal does not call for that part."""
    if not files.exists(_path(uri, part)):
        return None
    with np.load(io.BytesIO(files.read_bytes(_path(uri, part)))) as stored:
        return part(**stored)


def _path(uri: str, part: type) -> str:
    return f"{uri}/{part.__name__.lower()}.npz"


def _sampled(contest: "Contest", shards: list[str]) -> Sampled:
    random = np.random.default_rng(0)
    most = int(np.clip(MOST_CELLS // contest.model.layout.width, FEWEST_ROWS, MOST_ROWS))
    read = shards[:: math.ceil(len(shards) / MOST_SHARDS)]
    share = most / contest.contents.rows["test"] * len(shards) / len(read)
    tensors, labels = _gathered(
        contest, read, lambda shard, part, n: random.permutation(n)[: math.ceil(share * n)]
    )
    order = random.permutation(len(labels))[:most]
    tensors = {name: values[order] for name, values in tensors.items()}
    x = contest.model.transform(tensors)
    answer = contest.model.answer(x)
    answers = (answer[name] for name in ("code", "reconstruction", "hash", "score"))
    return Sampled(x, labels[order], _strings(tensors, contest.contents.dataset, len(x)), *answers)


def _strangest(contest: "Contest", places: list[Place]) -> Strangest:
    dataset = contest.contents.dataset
    tensors, labels = _gathered(
        contest,
        sorted({place.shard for place in places}),
        lambda shard, part, n: [p.row for p in places if (p.shard, p.part) == (shard, part)],
    )
    x = contest.model.transform(tensors)
    answer = contest.model.answer(x)
    fields = x, labels, _strings(tensors, dataset, len(x)), answer["reconstruction"]
    order = np.argsort(-answer["score"])
    return Strangest(*(f[order] for f in (*fields, answer["p_value"], answer["feature_error"])))


def _gathered(
    contest: "Contest",
    shards: Iterable[str],
    choose: Callable[[str, int, int], Sequence[int] | np.ndarray],
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The tensors and labels of the rows that `choose` names in each part of each shard."""
    layout, taken, labels = contest.model.layout, [], []
    for shard in shards:
        parts = raw_examples.read_slices(shard, layout.dataset, layout.width)
        for part, (tensors, all_labels) in enumerate(parts):
            rows = np.array(choose(shard, part, len(all_labels)), int)
            taken.append({name: values[rows] for name, values in tensors.items()})
            labels.append(all_labels[rows].astype(f"S{MOST_BYTES_OF_TEXT}"))
    joined = {name: np.concatenate([part[name] for part in taken]) for name in taken[0]}
    return joined, np.concatenate(labels)


def _strings(tensors: dict[str, np.ndarray], dataset: Dataset, rows: int) -> np.ndarray:
    columns = [tensors[feature.tensor] for feature in dataset.of_kind("category", "text")]
    longest = MOST_BYTES_OF_TEXT if dataset.of_kind("text") else MOST_BYTES_OF_TEXT // 8
    return np.array(columns, f"S{longest}").reshape(len(columns), rows).T
