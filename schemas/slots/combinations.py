"""The combinations of slots that have no meaning, each with its reason."""

from collections.abc import Iterator

from ..errors import InputError
from .recipe import Recipe
from .settings import ACTIVATION_RANGES, SparsitySettings


def conflicts(recipe: Recipe) -> Iterator[str]:
    """Yields a message for each conflict. Those of one member come from its own settings."""
    yield from _of_the_code(recipe)
    yield from _of_the_body(recipe)
    members = recipe.body, recipe.code, recipe.corruption, recipe.loss, *recipe.penalties.values()
    for settings in members:
        yield from settings.conflicts(recipe)
    yield from _of_the_pretraining(recipe)


def check_conflicts(recipe: Recipe) -> None:
    """Raises an `InputError` with the first conflict, if there is one."""
    if conflict := next(conflicts(recipe), None):
        presets = f"With {','.join(recipe.presets)}: " if recipe.presets else ""
        raise InputError(presets + conflict)


def _of_the_code(recipe: Recipe) -> Iterator[str]:
    code, sparsity = recipe.code, recipe.penalties.get("sparsity")
    if code.kind != "plain" and (recipe.is_sparse or code.activation != "linear"):
        target = "balanced bits" if code.kind == "binary" else "the shape of its prior"
        yield (
            f"A code of kind {code.kind} is trained to have {target}, so it cannot also be sparse "
            "or have an activation. Choose one of the two."
        )
    needs_range = isinstance(sparsity, SparsitySettings) and sparsity.form != "l1"
    if needs_range and code.activation not in ACTIVATION_RANGES:
        yield (
            f"A sparsity target needs a code with a resting value, and {code.activation} has none. "
            f"Set code.activation to one of {', '.join(ACTIVATION_RANGES)}, or use sparse-l1."
        )
    if code.kind == "binary" and "contraction" in recipe.penalties:
        yield "Bits have no derivative for a contraction to shrink. Use denoising in its place."
    if code.has_posterior and recipe.loss.kind in ("correntropy", "hinge"):
        yield (
            f"A {code.kind} code needs a loss that is a likelihood, and {recipe.loss.kind} is "
            "none. Use adversarial in its place."
        )
    if code.refine and not _minimises_only_error(recipe):
        yield (
            "code.refine seeks only the lowest squared error, and would undo what this model is "
            "trained for. Leave it out, or use the goal encode with no preset but a body's."
        )
    if code.by_label and (code.kind, code.prior) != ("adversarial", "mixture"):
        yield "code.by_label chooses a mixture's component. Use the adversarial-mixture preset."


def _minimises_only_error(recipe: Recipe) -> bool:
    is_usual = recipe.body.can_refine and recipe.pretraining in (None, "pca")
    is_constrained = recipe.is_corrupted or set(recipe.penalties) - {"weight_decay"}
    is_squared = recipe.loss.kind in (None, "squared")
    return is_usual and recipe.has_linear_code and is_squared and not is_constrained


def _of_the_body(recipe: Recipe) -> Iterator[str]:
    body, layers = recipe.body, recipe.body.layer_count
    if body.future and body.sequence != "lstm":
        yield "body.future needs a decoder that steps through time. Add the lstm preset."
    if body.branches and body.reads_whole_row:
        yield f"A {body.kind} body reads the whole row itself. Leave out conv and lstm."
    if body.hidden and not body.has_dense_layers:
        yield f"A {body.kind} body has no dense layers. Leave out body.hidden."
    if len(body.activation) > 1 and (
        not layers or len(body.activation) not in (layers, 2 * layers)
    ):
        yield (
            f"body.activation names {len(body.activation)} activations. Give one, or set "
            "body.hidden and give one for each of its layers, or two for each."
        )


def _of_the_pretraining(recipe: Recipe) -> Iterator[str]:
    body, pretraining = recipe.body, recipe.pretraining
    if pretraining == "pca" and recipe.loss.kind == "cross_entropy":
        yield "PCA's outputs are not logits, so cross_entropy cannot start from them."
    if body.initialises_itself and pretraining not in (None, "none"):
        yield f"A {body.kind} body has its own start. Leave out the pretraining."
    if pretraining == "rbm" and set(body.activation) != {"sigmoid"}:
        yield "A Boltzmann machine's hidden units are sigmoids. Set body.activation to sigmoid."
    if pretraining == "rbm" and body.branches:
        yield "A Boltzmann machine is a dense layer. Use pretraining=stacked with this body."
