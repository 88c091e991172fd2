"""Settings that the chosen body, code, corruption or loss would ignore."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .recipe import Recipe
from .registry import BODIES, SLOTS

Uses = Iterator[tuple[tuple[str, ...], bool, str]]
"""Some settings of a slot, whether this model reads them, and what they are for."""

SHARED_BY_MODELS = {"shared_by_models": True}
"""The context in which to validate settings that several models will share."""


class UnusedSetting(NamedTuple):
    """A setting that the user gave and the model does not read. It prints as the message."""

    slot: str
    name: str
    purpose: str

    def __str__(self) -> str:
        return f"{self.slot}.{self.name} does nothing for this model. It is for {self.purpose}."


def unused_settings(
    given: Mapping[str, Mapping[str, Any]], recipe: Recipe, *, is_complete: bool
) -> Iterator[UnusedSetting]:
    """Those of the user's own settings, which are given by slot, that do nothing for `recipe`.

    Until the recipe is complete, a setting passes if the data may yet choose a part that reads it.
    """
    uses = {
        "body": _of_the_body(recipe, is_complete),
        "code": _of_the_code(recipe, is_complete),
        "corruption": _of_the_corruption(recipe),
        "loss": _of_the_loss(recipe),
    }
    for slot, groups in uses.items():
        settings = getattr(recipe, slot)
        if settings.kind and settings.kind not in SLOTS[slot].built_in:
            continue  # A plugin may read any of the slot's shared settings.
        for names, is_read, purpose in groups:
            for name in names:
                if not is_read and name in given[slot] and _is_a_request(settings, name):
                    yield UnusedSetting(slot, name, purpose)
    if own := BODIES.settings_class(recipe.body.kind):
        for name, value in given["body"].items():
            owner = BODIES.owner_of(name)
            if owner and name not in own.model_fields and value not in (False, "false"):
                yield UnusedSetting("body", name, owner.purpose)


def _is_a_request(settings: Any, name: str) -> bool:
    """A switch or a word that is left at its default asks for nothing. A number always does."""
    if name in getattr(settings, "also_reads", ()):
        return False
    value = getattr(settings, name)
    return type(value) in (int, float) or value != type(settings).model_fields[name].default


def _of_the_body(recipe: Recipe, is_complete: bool) -> Uses:
    body = recipe.body
    is_open = not is_complete and recipe.lets_data_choose_branches
    has_conv = "conv" in (body.image, body.sequence) or (is_open and body.image is None)
    has_lstm = body.sequence == "lstm" or (is_open and body.sequence is None)
    convolutions = "convolutions, which the conv preset gives to images and sequences"
    yield ("filters", "blocks", "neck"), has_conv, convolutions
    yield ("units",), has_lstm, "the lstm and gated presets"
    depth = "the count of dense layers where body.hidden does not list them"
    yield ("depth",), body.layer_count == body.depth, depth
    yield ("tied",), body.has_dense_layers, "dense layers and convolutions"
    layers = "hidden dense layers and convolutions. The code has its own, code.activation"
    yield ("activation",), body.has_dense_layers and (body.layer_count != 0 or has_conv), layers


def _of_the_code(recipe: Recipe, is_complete: bool) -> Uses:
    code = recipe.code
    has_prior = code.kind == "adversarial" or (code.has_posterior and code.prior != "uniform")
    may_be_mixed = code.prior == "mixture" or (not is_complete and code.kind == "variational")
    term = "the term of a variational, symmetric, adversarial or binary code"
    yield ("weight",), code.kind != "plain", term
    yield ("warm_up",), code.has_posterior, "the KL term of a variational or symmetric code"
    yield ("prior",), has_prior, "an adversarial code, and as a mixture for a variational one"
    yield ("components",), has_prior and may_be_mixed, "a code whose code.prior is mixture"


def _of_the_corruption(recipe: Recipe) -> Uses:
    yield ("level",), recipe.is_corrupted, "the noise of denoising, masking or salt-and-pepper"


def _of_the_loss(recipe: Recipe) -> Uses:
    kind = recipe.loss.kind
    yield ("width",), kind == "correntropy", "correntropy, the loss of the robust preset"
    yield ("margin", "gap"), kind == "hinge", "the hinge, the loss of the discriminative preset"
    yield ("project",), kind != "cross_entropy", "losses whose outputs are not logits"
