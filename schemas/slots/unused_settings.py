"""Settings that the chosen body, code, corruption or loss would pass over."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .recipe import Recipe
from .settings import BODY_KINDS

Uses = Iterator[tuple[tuple[str, ...], bool, str]]
"""Some settings of a slot, whether this model reads them, and what they are for."""

SHARED_BY_MODELS = {"shared_by_models": True}
"""The context in which to validate settings that several models will share."""


class Idle(NamedTuple):
    slot: str
    name: str
    purpose: str

    def __str__(self) -> str:
        return f"{self.slot}.{self.name} does nothing for this model. It is for {self.purpose}."


def idle_settings(
    given: Mapping[str, Mapping[str, Any]], recipe: Recipe, *, is_complete: bool
) -> Iterator[Idle]:
    """Those of the user's own settings, which are given by slot, that do nothing for `recipe`.

    Until the recipe is complete, a setting passes if the data may yet choose a part that reads it.
    """
    uses = {
        "body": _of_the_body(recipe, is_complete),
        "code": _of_the_code(recipe, is_complete),
        "corruption": _of_the_corruption(recipe),
        "loss": _of_the_loss(recipe),
    }
    for slot, settings in uses.items():
        for names, is_read, purpose in settings:
            for name in names:
                if not is_read and name in given[slot] and _asks(getattr(recipe, slot), name):
                    yield Idle(slot, name, purpose)


def _asks(slot: Any, name: str) -> bool:
    """A switch or a word that is left at its default asks for nothing. A number always does."""
    value = getattr(slot, name)
    return type(value) in (int, float) or value != type(slot).model_fields[name].default


def _of_the_body(recipe: Recipe, is_complete: bool) -> Uses:
    body = recipe.body
    if body.kind not in BODY_KINDS:  # A plugin's body may read any of them.
        return
    is_open = not is_complete and recipe.lets_data_choose_branches
    has_conv = body.image == "conv" or (is_open and body.image is None)
    has_lstm = body.sequence == "lstm" or (is_open and body.sequence is None)
    has_layers = body.kind not in ("tree", "dual")
    layers = body.depth if body.hidden is None else len(body.hidden)
    yield (
        ("filters", "blocks", "neck"),
        has_conv,
        "convolutions, which the conv preset gives to images",
    )
    yield ("units",), has_lstm or body.kind == "gated", "the lstm and gated presets"
    yield ("members", "density"), body.kind == "randnet", "the ensemble of the randnet preset"
    yield (
        ("depth",),
        body.kind == "tree" or layers == body.depth,
        "the count of dense layers where body.hidden does not list them",
    )
    yield ("tied",), has_layers, "dense layers and convolutions"
    yield (
        ("activation",),
        has_layers and (layers != 0 or has_conv),
        "hidden dense layers and convolutions. The code has its own, code.activation",
    )


def _of_the_code(recipe: Recipe, is_complete: bool) -> Uses:
    code = recipe.code
    has_prior = code.kind == "adversarial" or (code.has_posterior and code.prior != "uniform")
    may_be_mixed = code.prior == "mixture" or (not is_complete and code.kind == "variational")
    yield (
        ("weight",),
        code.kind != "plain",
        "the term of a variational, symmetric, adversarial or binary code",
    )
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
