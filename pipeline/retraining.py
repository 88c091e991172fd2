"""What a run keeps of the version that is served under its name. Loads no TensorFlow."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..components.data_description import describe_data
from ..schemas.config import RunConfig
from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.results.model_summary import PLAIN_PRESETS, form_of
from ..schemas.slots.recipe import Recipe
from ..storage.versions import read_manifest
from ..storage.workspace import model_base
from .digests import Digests
from .encoders import with_encoders
from .served_version import check_same_features, has_same_inputs, version_to_beat


class Retraining(NamedTuple):
    """How a run follows the served version. With none, it holds the settings as they were given."""

    config: RunConfig
    """With the reading rules and sizes that are kept."""
    dataset: Dataset
    served: Path | None = None
    """The version to beat."""
    is_read_as_served: bool = False
    """Whether its rules change how the data is read. If not, the data steps' cache holds."""
    anew: str = ""
    """Why its codes are not kept, if they are not."""

    @classmethod
    def of(cls, config: RunConfig, digests: Digests) -> "Retraining":
        options = config.only(DataOptions).model_dump_json()
        served = version_to_beat(model_base(config), digests.recipe)
        if served is None or config.fresh:
            anew = "--fresh was given" if served else ""
            dataset = describe_data(options, digests.data).dataset
            return cls(config, with_encoders(dataset, config, None), served, anew=anew)
        manifest, plain = read_manifest(served), None
        kept = describe_data(options, digests.data, str(served))
        with suppress(InputError):
            plain = describe_data(options, digests.data)
        is_read_as_served = plain is None or plain.dataset != kept.dataset
        if is_read_as_served:
            config = RunConfig.model_validate(config.model_dump() | kept.options.model_dump())
        if not has_same_inputs(manifest.dataset, kept.dataset):
            dataset = with_encoders(kept.dataset, config, None)
            return cls(config, dataset, served, is_read_as_served, "it has other features")
        dataset = with_encoders(kept.dataset, config, manifest)
        if dataset.backbone:
            config = config.model_copy(update={"backbone": dataset.backbone.name})
        if dataset.encoders != manifest.dataset.encoders:
            why = "it sees its pictures or texts in another way"
            return cls(config, dataset, served, is_read_as_served, why)
        config = _with_sizes(config, manifest)
        return cls(config, dataset, served, is_read_as_served, _why_codes_change(config, manifest))


def check_may_replace(config: RunConfig, digests: Digests) -> None:
    """Reads the data by the served version's rules, and refuses other features unless forced."""
    dataset = Retraining.of(config, digests).dataset
    if not config.force:
        check_same_features(model_base(config), dataset, config.fresh)


def _with_sizes(config: RunConfig, served: Manifest) -> RunConfig:
    """Keeps the served metric, and its sizes and `match` unless the goal or code has changed."""
    recipe, old = config.recipe(), served.model
    config = config.model_copy(update={"metric": config.metric or old.metric})
    if config.goal != served.goal or form_of(recipe) != _form(served):
        return config
    is_open = not (config.match or "binary" in config.model)
    if is_open and old.measure == "retrieval" and not recipe.matches_topics:
        config = config.model_copy(update={"match": "topics"})
    if recipe.code.kind == "binary":
        return config.model_copy(update={"bits": config.bits or config.code_size or old.bits})
    sizes = {"code_size": config.code_size or old.code_size, "bits": config.bits or old.bits}
    return config.model_copy(update=sizes)


def _why_codes_change(config: RunConfig, served: Manifest) -> str:
    """Why the served version's codes cannot be kept, or "" if they can."""
    recipe = config.recipe()
    if config.goal != served.goal:
        return f"the goal was {served.goal}"
    if config.metric != served.model.metric:
        return "it has another --metric"
    # Before format 3, the default model went by these names too.
    unnamed = PLAIN_PRESETS | ({"basic", "deep"} if not served.model.form else set())
    if (
        form_of(recipe) != _form(served)
        or {*recipe.presets} - unnamed != {*served.model.presets} - unnamed
    ):
        return "it is another model"
    size = config.bits if recipe.code.kind == "binary" else config.code_size
    return "" if size == served.model.code_size else "its code has another size"


def _form(served: Manifest) -> str:
    named = [name for name in served.model.presets if name not in PLAIN_PRESETS]
    return served.model.form or form_of(Recipe.of(named, {}))
