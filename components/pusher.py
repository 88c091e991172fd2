"""Pusher: publishes a blessed model as the next numbered version.

The stock Pusher copies into a folder that a server is already watching, and numbers by the clock.
"""

from pathlib import Path

from tfx.types.standard_artifacts import Model, ModelBlessing, PushedModel

from ..schemas.verdict import PUSH_FILE, Push
from ..schemas.workspace import versions
from ..serving.saved_model import SavedModel
from ..serving.versions import read_manifest
from . import files
from .dsl import Input, Number, Output, Text, component
from .evaluator.component import read_verdict
from .publishing import publish
from .trainer.component import serving_folder


@component
def Pusher(
    model: Input[Model],
    blessing: Input[ModelBlessing],
    pushed_model: Output[PushedModel],
    base: Text,
    recipe: Text,
    force: Number,
) -> None:
    """Pushes nothing if the gate refused the model, or if the served version is the same one."""
    blessed = read_verdict(blessing.uri).blessed
    pushed_model.set_int_custom_property("pushed", 0)
    if not (blessed or force):
        return
    candidate = serving_folder(model.uri)
    served = max(versions(Path(base)).items(), default=(0, None))[1]
    if served is None or read_manifest(served).digest != read_manifest(candidate).digest:
        push = Push(recipe=recipe, forced=not blessed)
        served = publish(candidate, Path(base), lambda staged: _prepare(staged, push))
        pushed_model.set_int_custom_property("pushed", 1)
    pushed_model.set_int_custom_property("forced", int(not blessed))
    pushed_model.set_string_custom_property("pushed_destination", str(served))
    pushed_model.set_string_custom_property("pushed_version", served.name)


def _prepare(staged: Path, push: Push) -> None:
    files.write_json(push, str(staged / PUSH_FILE))
    # The warm-up requests call every signature: one that loads can still fail when it is called.
    with SavedModel(staged) as model:
        model.warm_up()
