"""Every setting of a run, from a YAML file, `--set` and the options."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter, ValidationError, model_validator

from .addresses import DEFAULT_NAME, DEFAULT_WORKSPACE, checked_name, in_store
from .base import Flag, Names
from .config_file import MAX_DEPTH, parse_settings, read_settings
from .data_options import DataOptions
from .errors import InputError
from .goals import GOALS
from .model_options import ModelOptions
from .slots.presets import RATINGS


def _checked_location(where: str) -> str:
    if "://" in where and not in_store(where):
        raise InputError(
            f"{where} is in no store that diabolo knows. Use s3://, gs:// or a folder."
        )
    return where


Location = Annotated[str, AfterValidator(_checked_location), Flag("PLACE")]


class RunConfig(ModelOptions, DataOptions):
    """Every setting of a run: those of the data, those of the model, and where the results go.

    Each field is a key of the `--config` file and of `--set`, and a keyword of
    `diabolo.pipeline.run`. The object is immutable, and an unknown key is an error.
    """

    workspace: Annotated[Path, Flag("DIR", "--workspace -w")] = Path(DEFAULT_WORKSPACE)
    """The folder for artifacts, metadata, logs and served models."""
    name: Annotated[str, AfterValidator(checked_name)] = DEFAULT_NAME
    """The served model's name."""
    force: bool = False
    """Push a model that the gate refused, and record that."""
    fresh: bool = False
    """Train anew, without keeping the served version's inputs, reading rules, sizes and codes."""
    push_to: Location | None = None
    """A folder, or an s3:// or gs:// address, to push to in place of the workspace."""
    pipeline_root: Location | None = None
    """A shared folder, or an s3:// or gs:// address, for the steps' artifacts."""
    beam: Annotated[tuple[str, ...], Flag("OPTION", collect=tuple)] = ()
    """Beam's pipeline options for every data step, such as `--direct_num_workers=2`."""

    @model_validator(mode="before")
    @classmethod
    def _label_may_be_a_boolean(cls, settings: dict[str, Any]) -> dict[str, Any]:
        normal = settings.get("normal")
        return settings | {"normal": str(normal)} if type(normal) is bool else settings

    @model_validator(mode="before")
    @classmethod
    def _goal_says_if_timed(cls, settings: dict[str, Any]) -> dict[str, Any]:
        goal = GOALS.get(str(settings.get("goal")))
        return settings | {"timed": bool(goal and goal.follows_time)}

    @model_validator(mode="before")
    @classmethod
    def _ratings_go_with_dual(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The setting `ratings` and the preset `dual` each imply the other."""
        presets = TypeAdapter(Names).validate_python(settings.get("model", ()))
        if RATINGS in presets:
            return settings | {"ratings": settings.get("ratings") or ()}
        if settings.get("ratings") is not None:
            return settings | {"model": (RATINGS, *presets)}
        return settings


def load_config(
    config_file: Path | None,
    assignments: Sequence[str],
    options: Mapping[str, Any],
    context: Any = None,
) -> RunConfig:
    """Reads and checks a run's settings. Each source wins over those before it.

    Args:
        config_file: A YAML file of settings, if there is one.
        assignments: Texts such as `code_size=8` or `body.tied=true`, as `--set` takes them.
        options: Settings by name. One that is None counts as not given.
        context: Passed on to the settings' validators.

    Raises:
        InputError: A setting is unknown or has a bad value. The message names each one.
    """
    settings = read_settings(config_file) if config_file else {}
    for assignment in assignments:
        _assign(settings, assignment)
    settings |= {key: _to_builtin(value) for key, value in options.items() if value is not None}
    try:
        return RunConfig.model_validate(settings, context=context)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None


def _to_builtin(value: Any) -> Any:
    """A Python caller may give a path, or one of NumPy's scalars."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _assign(settings: dict[str, Any], assignment: str) -> None:
    path, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"--set takes key=value, such as code_size=8, but got {assignment!r}.")
    *parents, key = path.strip().replace("-", "_").split(".")
    if len(parents) >= MAX_DEPTH:
        raise InputError(f"--set takes a key of at most {MAX_DEPTH} parts.")
    for parent in parents:
        section = settings.get(parent, {})
        # A slot's short form, `body: dense`, is its kind.
        settings[parent] = section if isinstance(section, dict) else {"kind": section}
        settings = settings[parent]
    is_collection = text.startswith(("[", "{"))
    settings[key] = parse_settings(text, f"--set {assignment}") if is_collection else text


def _explain(problem: Mapping[str, Any]) -> str:
    setting = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(setting, list(RunConfig.model_fields), n=1)
        hint = f" Did you mean `{similar[0]}`?" if similar else ""
        return f"There is no setting `{setting}`.{hint}"
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "missing":
        return f"The setting `{setting}` is needed."
    return f"`{setting}` is {problem['input']!r}. {problem['msg']}."
