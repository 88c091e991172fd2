"""What fills the five slots, once presets and the user's own settings are merged."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import ValidationError, model_validator

from ..errors import InputError
from .presets import DENSE_THROUGHOUT, PRESETS
from .registry import PENALTIES, SLOTS, Registry
from .settings import Settings, Slots

Sampling = Literal["prior", "gibbs", "walk", "bits"]
Match = Literal["neighbours", "topics"]


class Recipe(Slots):
    """The slots' settings, each parsed by its member's own class, and the presets behind them."""

    presets: tuple[str, ...] = ()
    match: Match | None = None
    """What the user asked a hash to keep together."""

    @model_validator(mode="before")
    @classmethod
    def _parse_members(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        parsed = {slot: _parse_slot(SLOTS[slot], given.get(slot, {})) for slot in SLOTS}
        penalties = {
            name: _parse(PENALTIES, name, settings, f"penalties.{name}")
            for name, settings in given.get("penalties", {}).items()
            if settings is not False
        }
        return {**given, **parsed, "penalties": penalties}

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
        """Returns a copy with these settings merged in, as in `body={"tied": True}`."""
        return self.model_validate(_merged(self.model_dump(), settings))

    @property
    def lets_data_choose_branches(self) -> bool:
        """Images may get convolutions, and sequences an LSTM, without their being named."""
        return self.body.chooses_branches and DENSE_THROUGHOUT.isdisjoint(self.presets)

    @property
    def matches_topics(self) -> bool:
        """A hash is to gather whole clusters: by request, or as its penalty is made for that."""
        return self.match == "topics" if self.match else "neighbours" in self.penalties

    @property
    def hash_measure(self) -> str:
        """The measure by which the gate judges a hash."""
        return "retrieval" if self.matches_topics else "recall"

    @property
    def is_unconstrained(self) -> bool:
        """Nothing but the code's size keeps it from copying its input."""
        is_constrained = self.penalties or self.is_sparse or self.is_corrupted
        return not is_constrained and self.code.kind == "plain" and self.code.activation != "binary"

    @property
    def sampling(self) -> Sampling | None:
        """How it draws new rows, if it can."""
        if self.code.has_prior:
            return "prior"
        if self.is_corrupted:
            return "gibbs"
        if "contraction" in self.penalties:
            return "walk"
        if self.code.kind == "binary" or self.code.activation == "sigmoid":
            return "bits"
        return None


def _parse_slot(registry: Registry, given: Mapping[str, Any]) -> Settings:
    """Leaves out the settings of the slot's other members, which `unused_settings` reports."""
    kind = str(given.get("kind") or next(iter(registry.built_in)))
    own = (registry.settings_class(kind) or registry.base).model_fields
    kept = {key: value for key, value in given.items() if key in own or not registry.owner_of(key)}
    return _parse(registry, kind, kept, registry.slot)


def _parse(registry: Registry, name: str, given: Mapping[str, Any], path: str) -> Settings:
    settings_class = registry.settings_class(name)
    if settings_class is None:
        # A plugin's own settings are checked when training starts, as only then is it loaded.
        given = {key: value for key, value in given.items() if key in registry.base.model_fields}
    try:
        return (settings_class or registry.base).model_validate(given)
    except ValidationError as error:
        raise InputError(_explained(error, path)) from None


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
