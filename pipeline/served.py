"""What a run must know of the model that is being served under its name."""

from pathlib import Path

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..schemas.verdict import PUSH_FILE, Push
from ..schemas.workspace import versions
from ..serving.versions import read_manifest

MOST_NAMED = 5


def version_to_beat(base: Path, recipe: str) -> Path | None:
    """The served version, or the one before if this recipe made it: a rerun is the same contest."""
    for folder in reversed(versions(base).values()):
        record = folder / PUSH_FILE
        if not record.exists() or Push.model_validate_json(record.read_bytes()).recipe != recipe:
            return folder
    return None


def check_same_features(base: Path, dataset: Dataset) -> None:
    """Clients of the served version must be able to call the next one."""
    served = list(versions(base).values())
    if not served:
        return
    old, new = _inputs(read_manifest(served[-1]).dataset), _inputs(dataset)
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
