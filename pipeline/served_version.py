"""Which pushed versions a run is compared with, and whether its data may replace them."""

from pathlib import Path

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..serving.integrity import find_damage, is_intact_copy
from ..storage.publishing import newest_version, recover_versions
from ..storage.versions import read_manifest, read_push
from .digests import Digests

MAX_NAMES_SHOWN = 5


def is_served(base: Path, version: int | None, digest: str) -> bool:
    """Whether that version is the newest, is whole, and holds that model."""
    return version == newest_version(base) and is_intact_copy(base / str(version), digest)


def version_to_beat(base: Path, recipe: str) -> Path | None:
    """The version that the gate compares a new model with, if any.

    It is the served one, or the one before if this recipe made that, so that a rerun repeats the
    same comparison. Damaged versions are skipped.
    """
    for folder in reversed(recover_versions(base).values()):
        if read_push(folder).recipe != recipe and not find_damage(folder):
            return folder
    return None


def earlier_rival(served: Path, digests: Digests) -> Path | None:
    """The last version made from these very files, if the served one has moved on to others.

    The served one may do so badly on the old rows that any model would beat it.
    """
    if read_push(served).files in ("", digests.files):
        return None
    for number, folder in reversed(recover_versions(served.parent).items()):
        push = read_push(folder)
        has_same_files = push.files == digests.files and push.recipe != digests.recipe
        if number < int(served.name) and has_same_files and not find_damage(folder):
            return folder
    return None


def has_same_inputs(served: Dataset, dataset: Dataset) -> bool:
    """Whether a request for one model is a valid request for the other."""
    return _inputs(served) == _inputs(dataset)


def check_same_features(base: Path, dataset: Dataset, fresh: bool = False) -> None:
    """Raises `InputError` if clients of the served version could not call the next one.

    With `fresh` a column may be read in another way, but none may be added or lacking.
    """
    served = list(recover_versions(base).values())
    if not served:
        return
    if fault := find_damage(served[-1]):
        raise InputError(
            f"The served version, {served[-1]}, is damaged: {fault}. No model can be held against "
            "it. Use --force to replace it, or go back with `diabolo rollback`."
        )
    before = read_manifest(served[-1]).dataset
    if before.reading.timed and not dataset.reading.timed:
        raise InputError(
            f"The model {base.name!r} is served as a monitor, and this run would end its alerts. "
            "Add --goal monitor, use another --name, or use --force to replace it."
        )
    old, new = _inputs(before), _inputs(dataset)
    if fresh:
        gone = {*dataset.reading.columns, *(f.name for f in before.features if f.ignored)}
        old = {name: () for name in old if name in new or name not in gone}
        new = {name: () for name in new if name in old or name not in before.reading.columns}
    differences = {
        "adds": [name for name in new if name not in old],
        "lacks": [name for name in old if name not in new],
        "changes the kind, shape or place of": [n for n in new if old.get(n, new[n]) != new[n]],
    }
    if found := [f"{verb} {_listed(names)}" for verb, names in differences.items() if names]:
        raise InputError(
            f"The model {base.name!r} is served with other features: this data "
            f"{', and '.join(found)}. Use another --name, or --force to replace it."
        )


def _inputs(dataset: Dataset) -> dict[str, tuple[object, ...]]:
    inputs = {}
    for feature in dataset.features:
        place = feature.tensor, feature.position, feature.channels
        fixed_shape = feature.shape[feature.free_axes :]
        inputs[feature.name] = (feature.kind, feature.dtype, fixed_shape, *place)
    return inputs


def _listed(names: list[str]) -> str:
    rest = f" and {len(names) - MAX_NAMES_SHOWN} more" if len(names) > MAX_NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:MAX_NAMES_SHOWN])) + rest
