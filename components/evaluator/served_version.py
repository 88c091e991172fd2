"""Whether the candidate can be compared with a pushed version, and how far its codes moved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...schemas.manifest import Manifest
from ...schemas.results.verdict import Movement
from ...storage.versions import read_manifest
from ..artifacts.raw_examples import stored_tensors


def why_not_comparable(candidate: Manifest, folder: Path) -> str:
    """Says why the version in `folder` is no fair baseline. Empty if it is one."""
    served = read_manifest(folder)
    new, old = candidate.model, served.model
    if not takes_same_tensors(candidate, served):
        are_sequences = candidate.dataset.sequence and served.dataset.sequence
        why = "its sequences have another shape" if are_sequences else "it has other features"
        if candidate.dataset.encoders != served.dataset.encoders:
            why = "it sees its pictures or texts in another way"
    elif new.measure != old.measure:
        why = "it was made for another measure"
    elif new.code_size != old.code_size:
        why = f"its code has size {old.code_size}, not {new.code_size}"
    elif _split_rules(candidate) != _split_rules(served):
        why = "its rows were split another way, so it may have trained on these test rows"
    else:
        return ""
    return f"version {folder.name} is no rival, as {why}"


def takes_same_tensors(candidate: Manifest, served: Manifest) -> bool:
    """Whether the same raw rows can be given to both."""
    return _input_spec(candidate) == _input_spec(served)


def measure_movement(
    candidate: Manifest, folder: Path, anew: str, codes: Sequence[np.ndarray]
) -> Movement:
    """How far codes and hashes moved since the version in `folder`.

    `codes` are the new codes and hashes of some rows, and then the old ones. It is empty if that
    version cannot take the rows.
    """
    served = read_manifest(folder)
    unseen = {f.name for f in candidate.dataset.features if f.ignored}
    if served.format_version < 3:  # Such a model saw each date's position in time.
        unseen |= {f.name for f in candidate.dataset.features if f.date}
    dropped = tuple(f.name for f in served.dataset.features if f.name in unseen and not f.ignored)
    movement = Movement(version=int(folder.name), anew=anew, dropped=dropped)
    if not codes:
        return movement
    new_codes, new_hashes, old_codes, old_hashes = codes
    bits = served.model.bits
    by_hashes = _bits_changed(new_hashes, old_hashes) if candidate.model.bits == bits else None
    is_binary = old_codes.shape[1] == bits and np.isin(old_codes, (0, 1)).all()
    by_codes = by_hashes if is_binary else _distance_moved(new_codes, old_codes)
    return movement.model_copy(update={"codes": by_codes, "hashes": by_hashes})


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


def _input_spec(manifest: Manifest) -> dict[str, object]:
    return {
        name: (tensor.dtype, tensor.shape, [(f.name, f.kind, f.encoder) for f in tensor.features])
        for name, tensor in stored_tensors(manifest.dataset).items()
    }


def _split_rules(manifest: Manifest) -> tuple[object, ...]:
    dataset = manifest.dataset
    return dataset.reading.group, dataset.reading.split_column, dataset.split
