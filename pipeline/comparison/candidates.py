"""Which autoencoders are compared, and the command that ships one. Loads no TensorFlow."""

import contextlib
import json
import shlex
from collections.abc import Sequence
from typing import Any

from ...schemas.config import RunConfig, load_config
from ...schemas.data_options import DataOptions
from ...schemas.errors import InputError
from ...schemas.goals import GOALS
from ...schemas.results.leaderboard import Entry
from ...schemas.slots.presets import DEFAULT
from ...schemas.slots.unused_settings import SHARED_BY_MODELS, UnusedSetting

DEFAULT_CANDIDATES = (DEFAULT, "basic", "denoising", "sparse", "contractive", "variational")
TIE = 0.01
"""Losses within this share of the best one count as equal."""

OPTIONS = {
    *DataOptions.model_fields,
    *("goal", "model", "code_size", "bits", "match", "metric", "epochs", "workspace"),
}
"""Settings that are written as options of their own, and not with `--set`."""


def candidates(config: RunConfig, models: Sequence[str] | None) -> dict[str, RunConfig]:
    """Gives each candidate's settings by its name, without those that it would not read.

    Each of `models` is one or more presets joined by `+`. None stands for the default candidates.
    """
    found = (
        _default_candidates(config)
        if models is None
        else {n: _with_presets(config, n) for n in models}
    )
    for idle in config.unused_settings(config.recipe(), is_complete=False):
        if not any(idle.name in getattr(candidate, idle.slot) for candidate in found.values()):
            raise InputError(str(idle))
    return found


def shared_config(config: RunConfig) -> RunConfig:
    """The settings, without those for parts that only some candidates may have."""
    return _without(config, config.unused_settings(config.recipe(), is_complete=True))


def _default_candidates(config: RunConfig) -> dict[str, RunConfig]:
    """Leaves out those that do not suit the goal, or do not differ from each other."""
    found = {}
    for name in DEFAULT_CANDIDATES:
        with contextlib.suppress(InputError):
            candidate = _with_presets(config, name)
            if all(candidate.recipe() != other.recipe() for other in found.values()):
                found[name] = candidate
    return found


def resized(config: RunConfig, size: int) -> RunConfig:
    """The settings at another code size. Where hashes are compared, the size is their bits."""
    if config.recipe().code.kind == "binary":
        return _changed(config, bits=size, code_size=None)
    bits = size if GOALS[config.goal].sizes_are_bits else config.bits
    return _changed(config, code_size=size, bits=bits)


def winner(entries: Sequence[Entry]) -> Entry | None:
    """The best entry that the gate would pass. A near tie goes to the fewest bytes."""
    losses = {e: e.goal_loss for e in entries if e.shippable and e.goal_loss is not None}
    tied = [entry for entry, loss in losses.items() if loss <= (1 + TIE) * min(losses.values())]
    return min(tied, key=lambda entry: (entry.bytes_per_row, losses[entry]), default=None)


def command(config: RunConfig) -> str:
    """The `diabolo run` command line that gives these settings."""
    settings = config.model_dump(mode="json", exclude={"data"})
    defaults = RunConfig(data=config.data).model_dump(mode="json")
    words = ["diabolo", "run", config.data]
    for key, value in settings.items():
        if value != defaults[key]:
            words += _option(key, value)
    return shlex.join(words)


def _option(key: str, value: Any) -> list[str]:
    if isinstance(value, list) and not any("," in part for part in value) and key in OPTIONS:
        value = ",".join(value)
    if key in OPTIONS and type(value) in (str, int):
        flag = f"--{key.replace('_', '-')}"
        return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return ["--set", f"{key}={text}"]


def _with_presets(config: RunConfig, name: str) -> RunConfig:
    presets = [*config.model, *(preset for preset in name.split("+") if preset != DEFAULT)]
    named = load_config(None, [], config.model_dump() | {"model": presets}, SHARED_BY_MODELS)
    return _without(named, named.unused_settings(named.recipe(), is_complete=False))


def _without(config: RunConfig, settings: Sequence[UnusedSetting]) -> RunConfig:
    slots = {idle.slot: dict(getattr(config, idle.slot)) for idle in settings}
    for idle in settings:
        del slots[idle.slot][idle.name]
    return _changed(config, **slots)


def _changed(config: RunConfig, **changes: Any) -> RunConfig:
    return load_config(None, [], config.model_dump() | changes)
