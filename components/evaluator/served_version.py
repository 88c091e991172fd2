"""The candidate beside the served version: whether it is a fair rival, and how far codes moved."""

from typing import NamedTuple

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.manifest import Manifest
from ...schemas.results.verdict import Movement
from ..artifacts.raw_examples import stored_tensors


class Answers(NamedTuple):
    """Of one version, for some test rows."""

    code: np.ndarray
    hash: np.ndarray


def why_no_rival(candidate: Manifest, served: Manifest) -> str:
    """Empty if the two can be compared."""
    new, old = candidate.model, served.model
    if not takes_same_tensors(candidate.dataset, served.dataset):
        is_sequence = candidate.dataset.of_kind("sequence") and served.dataset.of_kind("sequence")
        return "its sequences have another shape" if is_sequence else "it has other features"
    if new.measure != old.measure:
        return "it was made for another measure"
    if new.code_size != old.code_size:
        return f"its code has size {old.code_size}, not {new.code_size}"
    if _split_rules(candidate.dataset) != _split_rules(served.dataset):
        return "its rows were split another way, so it may have trained on these test rows"
    return ""


def takes_same_tensors(candidate: Dataset, served: Dataset) -> bool:
    def layout(dataset: Dataset) -> dict[str, object]:
        tensors = stored_tensors(dataset).items()
        return {
            name: (t.dtype, t.shape, [(f.name, f.kind) for f in t.features]) for name, t in tensors
        }

    return layout(candidate) == layout(served)


def movement(
    candidate: Manifest,
    served: Manifest,
    number: int,
    anew: str,
    pairs: list[tuple[Answers, Answers]],
) -> Movement:
    """`pairs` are the candidate's answers, each with those of the served version `number`."""
    unseen = {f.name for f in candidate.dataset.features if f.ignored}
    if served.format_version < 3:  # It saw each date's position.
        unseen |= {f.name for f in candidate.dataset.features if f.date}
    dropped = tuple(f.name for f in served.dataset.features if f.name in unseen and not f.ignored)
    found, bits = Movement(version=number, anew=anew, dropped=dropped), served.model.bits
    if not pairs:
        return found
    new, old = (
        Answers(*map(np.concatenate, zip(*side, strict=True))) for side in zip(*pairs, strict=True)
    )
    hashes = _bits_changed(new.hash, old.hash) if candidate.model.bits == bits else None
    is_own_hash = old.code.shape[1] == bits and np.isin(old.code, (0, 1)).all()
    codes = hashes if is_own_hash else _distance_moved(new.code, old.code)
    return found.model_copy(update={"codes": codes, "hashes": hashes})


def _distance_moved(new: np.ndarray, old: np.ndarray) -> float | None:
    """The root mean square move, over the root mean square distance from the mean."""
    if new.shape != old.shape or not (np.isfinite(new).all() and np.isfinite(old).all()):
        return None
    return float(np.sqrt(np.square(new - old).sum(axis=1).mean() / (old.var(axis=0).sum() or 1)))


def _bits_changed(new: np.ndarray, old: np.ndarray) -> float:
    """The mean Hamming distance from a row's old hash to its new one, over that to another's."""
    ones = np.unpackbits(old, axis=1).mean(axis=0)
    changed = np.unpackbits(new ^ old, axis=1).mean(axis=0)
    return float(changed.sum() / ((2 * ones * (1 - ones)).sum() or 1))


def _split_rules(dataset: Dataset) -> tuple[object, ...]:
    return dataset.reading.group, dataset.reading.split_column, dataset.split
