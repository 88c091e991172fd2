"""Every setting of a run, from a YAML file, `--set` and the options."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, ValidationError, model_validator

from .data_options import DataOptions
from .errors import InputError
from .model_options import ModelOptions
from .workspace import DEFAULT_NAME, DEFAULT_WORKSPACE, checked_name


class RunConfig(ModelOptions, DataOptions):
    workspace: Path = Path(DEFAULT_WORKSPACE)
    """The folder for artifacts, metadata, logs and served models."""
    name: Annotated[str, AfterValidator(checked_name)] = DEFAULT_NAME
    """The served model's name."""
    force: bool = False
    """Push a model that the gate refused, and record that."""
    beam: tuple[str, ...] = ()
    """Beam's pipeline options for every data step, such as `--direct_num_workers=2`."""

    @model_validator(mode="before")
    @classmethod
    def _normal_rows_are_clean(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return settings if settings.get("normal") is None else settings | {"clean": True}


def load_config(
    config_file: Path | None, assignments: Sequence[str], options: Mapping[str, Any]
) -> RunConfig:
    """Options win over `key=value` assignments, and those win over the file."""
    settings = _read_file(config_file) if config_file else {}
    for assignment in assignments:
        _assign(settings, assignment)
    for key, value in options.items():
        if value is not None:
            settings[key] = os.fspath(value) if isinstance(value, os.PathLike) else value
    try:
        return RunConfig.model_validate(settings)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None


def _parse(text: str | bytes, source: str) -> Any:
    """Scalars stay text until their setting's type is known, or a column `no` would be False."""
    try:
        return _without_nulls(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        key.replace("-", "_"): _without_nulls(item)
        for key, item in value.items()
        if item not in ("", "~", "null")
    }


def _read_file(path: Path) -> dict[str, Any]:
    try:
        settings = _parse(path.read_bytes(), str(path)) or {}
    except OSError as error:
        raise InputError(f"Cannot read the config file {path}: {error.strerror}.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines.")
    return settings


def _assign(settings: dict[str, Any], assignment: str) -> None:
    path, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"--set takes key=value, such as code_size=8, but got {assignment!r}.")
    *parents, key = path.strip().replace("-", "_").split(".")
    for parent in parents:
        section = settings.get(parent, {})
        # A slot's short form, `body: dense`, is its kind.
        settings[parent] = section if isinstance(section, dict) else {"kind": section}
        settings = settings[parent]
    is_collection = text.startswith(("[", "{"))
    settings[key] = _parse(text, f"--set {assignment}") if is_collection else text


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
