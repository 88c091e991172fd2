"""Pusher: publishes a blessed model as the next numbered version.

The stock Pusher copies into a folder that a server is already watching, and numbers by the clock.
"""

from pathlib import Path

from tfx.v1.types.standard_artifacts import Model, ModelBlessing, PushedModel

from ..schemas.errors import DiaboloError
from ..schemas.results.verdict import PUSH_FILE, Push
from ..serving.integrity import is_intact_copy, write_checksums
from ..serving.saved_model import SavedModel
from ..storage.locations import downloaded, location
from ..storage.publishing import newest_version, publish
from ..storage.versions import read_manifest
from .artifacts import files
from .artifacts.blessing import read_verdict
from .artifacts.exported_model import serving_folder
from .dsl import Input, Number, Output, Text, component


@component
def Pusher(
    model: Input[Model],
    blessing: Input[ModelBlessing],
    pushed_model: Output[PushedModel],
    base: Text,
    recipe: Text,
    files_digest: Text,
    force: Number,
    newest: Number,
) -> None:
    """Pushes nothing if the gate refused the model, or if the served version is the same one.

    Args:
        base: The folder of the model's versions.
        recipe: A digest of the run's data, settings and code, to be stored with the version.
        files_digest: A digest of the data alone, likewise.
        force: Nonzero to push a model that was refused.
        newest: The highest version when the run began. The model was compared with no later one.
    """
    blessed = read_verdict(blessing.uri).blessed
    pushed_model.set_int_custom_property("pushed", 0)
    if not (blessed or force):
        return

    def prepare(staged: Path) -> None:
        write_checksums(staged)
        push = Push(recipe=recipe, files=files_digest, forced=not blessed)
        files.write_json(push, str(staged / PUSH_FILE))
        # The warm-up requests call every signature: one that loads can still fail when called.
        with SavedModel(staged) as loaded:
            loaded.warm_up()
        if not force:
            _check_none_after(newest, location(base))

    number = newest_version(location(base))
    served = location(base) / str(number)
    with downloaded(serving_folder(model.uri)) as candidate:
        if not number or not is_intact_copy(served, read_manifest(candidate).digest):
            served = publish(candidate, location(base), prepare)
            pushed_model.set_int_custom_property("pushed", 1)
    pushed_model.set_int_custom_property("forced", int(not blessed))
    pushed_model.set_string_custom_property("pushed_destination", str(served))
    pushed_model.set_string_custom_property("pushed_version", served.name)


def _check_none_after(newest: int, base: Path) -> None:
    if (last := newest_version(base)) > newest:
        raise DiaboloError(
            f"Another run pushed {base / str(last)} during this one. "
            "Run again, so that the model is compared with it."
        )
