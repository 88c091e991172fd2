"""What fills the five slots, once presets and the user's own settings are merged."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import Field, SerializeAsAny, ValidationError, field_validator

from ..base import Schema
from ..errors import InputError
from .presets import DENSE_THROUGHOUT, PRESETS
from .settings import (
    BodySettings,
    CodeSettings,
    CorruptionSettings,
    LossSettings,
    PenaltySettings,
    penalty_settings,
)

Pretraining = Literal["pca", "stacked", "rbm", "none"]
Sampling = Literal["prior", "gibbs", "walk", "bits"]


class Recipe(Schema):
    presets: tuple[str, ...] = ()
    body: BodySettings = BodySettings()
    code: CodeSettings = CodeSettings()
    corruption: CorruptionSettings = CorruptionSettings()
    loss: LossSettings = LossSettings()
    penalties: dict[str, SerializeAsAny[PenaltySettings]] = Field(default_factory=dict)
    pretraining: Pretraining | None = None

    @field_validator("penalties", mode="before")
    @classmethod
    def _each_by_its_name(cls, given: Mapping[str, Any]) -> dict[str, PenaltySettings]:
        chosen = {}
        for name, settings in given.items():
            if settings is False:
                continue
            try:
                chosen[name] = penalty_settings(name, settings)
            except ValidationError as error:
                raise InputError(_explained(error, "penalties", name)) from None
        return chosen

    @classmethod
    def of(cls, presets: Sequence[str], settings: Mapping[str, Any]) -> "Recipe":
        """Presets must agree with each other. The user's own settings win over them."""
        merged: dict[str, Any] = {}
        for name in presets:
            merged = _merged(merged, _preset(name))
        _refuse_disagreement(presets)
        try:
            return cls.model_validate({**_merged(merged, settings), "presets": presets})
        except ValidationError as error:
            raise InputError(_explained(error)) from None

    def changed(self, **settings: Any) -> "Recipe":
        return self.model_validate(_merged(self.model_dump(), settings))

    @property
    def lets_data_choose_branches(self) -> bool:
        """Images may get convolutions, and sequences an LSTM, without their being named."""
        return self.body.kind == "stack" and DENSE_THROUGHOUT.isdisjoint(self.presets)

    @property
    def is_sparse(self) -> bool:
        return "sparsity" in self.penalties or self.code.keep is not None

    @property
    def is_corrupted(self) -> bool:
        return self.corruption.kind != "none"

    @property
    def is_unconstrained(self) -> bool:
        """Nothing but the code's size keeps it from copying its input."""
        held = self.penalties or self.is_sparse or self.is_corrupted or self.code.kind != "plain"
        return not held and self.code.activation != "binary"

    @property
    def sampling(self) -> Sampling | None:
        """How it draws new rows, if it can."""
        if self.code.has_posterior or self.code.kind == "adversarial":
            return "prior"
        if self.is_corrupted:
            return "gibbs"
        if "contraction" in self.penalties:
            return "walk"
        if self.code.kind == "binary" or self.code.activation == "sigmoid":
            return "bits"
        return None


def _preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, PRESETS, 1))
        raise InputError(f"There is no preset {name!r}.{hint} Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]


def _refuse_disagreement(presets: Sequence[str]) -> None:
    set_by: dict[str, tuple[str, Any]] = {}
    for name in presets:
        for key, value in _leaves(PRESETS[name]):
            first, earlier = set_by.setdefault(key, (name, value))
            if earlier != value:
                raise InputError(
                    f"The presets {first} and {name} do not combine: one sets {key} to "
                    f"{earlier}, the other to {value}. Choose one of them."
                )


def _leaves(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _explained(error: ValidationError, *prefix: str) -> str:
    first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return str(cause)
    setting = ".".join(map(str, (*prefix, *first["loc"])))
    if first["type"] == "extra_forbidden":
        return f"There is no setting {setting}. docs/models.md lists them all."
    return f"{setting} cannot be {first['input']!r}. {first['msg']}."
