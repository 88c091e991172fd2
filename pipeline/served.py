"""What a run must know of the model that is being served under its name."""

from pathlib import Path

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..schemas.results.verdict import PUSH_FILE, Push
from ..serving.integrity import damage, serves
from ..storage.publishing import newest_version, settled_versions
from ..storage.versions import read_manifest
from .digests import Digests

MOST_NAMED = 5


def is_served(base: Path, version: int | None, digest: str) -> bool:
    """Whether that version is the newest, is whole, and holds that model."""
    return version == newest_version(base) and serves(base / str(version), digest)


def version_to_beat(base: Path, recipe: str) -> Path | None:
    """The served version, or the one before if this recipe made it: a rerun is the same contest.

    A damaged version is passed over. Only a forced run gets this far when one is being served.
    """
    for folder in reversed(settled_versions(base).values()):
        if _push_of(folder).recipe != recipe and not damage(folder):
            return folder
    return None


def earlier_rival(served: Path, digests: Digests) -> Path | None:
    """The last version made from these very files, if the served one has moved on to others.

    The served one may do so badly on the old rows that any model would beat it.
    """
    if _push_of(served).files in ("", digests.files):
        return None
    for number, folder in reversed(settled_versions(served.parent).items()):
        push = _push_of(folder)
        is_alike = push.files == digests.files and push.recipe != digests.recipe
        if number < int(served.name) and is_alike and not damage(folder):
            return folder
    return None


def _push_of(folder: Path) -> Push:
    """A blank one for a version that a rollback made."""
    try:
        return Push.model_validate_json((folder / PUSH_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Push(recipe="", forced=False)


def has_same_inputs(served: Dataset, dataset: Dataset) -> bool:
    return _inputs(served) == _inputs(dataset)


def check_same_features(base: Path, dataset: Dataset, fresh: bool = False) -> None:
    """Clients of the served version must be able to call the next one.

    With `fresh` the same columns may be read in another way, but they must be the same.
    """
    served = list(settled_versions(base).values())
    if not served:
        return
    if fault := damage(served[-1]):
        raise InputError(
            f"The served version, {served[-1]}, is damaged: {fault}. No model can be held against "
            "it. Use --force to replace it, or go back with `diabolo rollback`."
        )
    before = read_manifest(served[-1]).dataset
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
    if found := [f"{verb} {_some(names)}" for verb, names in differences.items() if names]:
        raise InputError(
            f"The model {base.name!r} is served with other features: this data "
            f"{', and '.join(found)}. Use another --name, or --force to replace it."
        )


def _inputs(dataset: Dataset) -> dict[str, tuple[object, ...]]:
    inputs = {}
    for feature in dataset.features:
        # A request may have any number of steps, and a picture of any size.
        free_axes = 2 if feature.from_files else 1 if feature.kind == "sequence" else 0
        place = feature.tensor, feature.position, feature.channels
        inputs[feature.name] = (feature.kind, feature.dtype, feature.shape[free_axes:], *place)
    return inputs


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(repr, names[:MOST_NAMED])) + rest
