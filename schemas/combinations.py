"""The combinations of slots that have no meaning, each with its reason."""

from collections.abc import Iterator

from .recipe import Recipe
from .slots import ACTIVATION_RANGES, SparsitySettings


def faults(recipe: Recipe) -> Iterator[str]:
    yield from _of_the_code(recipe)
    yield from _of_the_body(recipe)
    yield from _of_the_pretraining(recipe)
    corruption = recipe.corruption
    if corruption.kind in ("masking", "salt_and_pepper") and corruption.level >= 1:
        yield f"corruption.level is a share of the cells for {corruption.kind}: set it below 1."


def _of_the_code(recipe: Recipe) -> Iterator[str]:
    code, sparsity = recipe.code, recipe.penalties.get("sparsity")
    if code.kind != "plain" and (recipe.is_sparse or code.activation != "linear"):
        spread = "balanced bits" if code.kind == "binary" else "the shape of its prior"
        yield (
            f"A code of kind {code.kind} is trained to have {spread}, so it cannot also be sparse "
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
    if code.kind == "variational" and recipe.loss.kind in ("correntropy", "hinge"):
        yield (
            f"A variational code needs a loss that is a likelihood, and {recipe.loss.kind} is "
            "none. Use adversarial in its place."
        )
    if code.by_label and (code.kind, code.prior) != ("adversarial", "mixture"):
        yield "code.by_label chooses a mixture's component. Use the adversarial-mixture preset."


def _of_the_body(recipe: Recipe) -> Iterator[str]:
    body = recipe.body
    if body.kind == "randnet" and (recipe.code.kind != "plain" or recipe.is_sparse):
        yield (
            "randnet's code is the mean of its members' codes, which would be neither sparse, "
            "binary nor shaped like a prior. Use it with a plain code."
        )
    if body.future and body.sequence != "lstm":
        yield "body.future needs a decoder that steps through time. Add the lstm preset."
    layers = body.depth if body.hidden is None else len(body.hidden)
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
    if body.kind == "randnet" and pretraining not in (None, "pca"):
        yield "randnet's members share a code only because they all start from PCA."
    if pretraining == "rbm" and set(body.activation) != {"sigmoid"}:
        yield "A Boltzmann machine's hidden units are sigmoids. Set body.activation to sigmoid."
    if pretraining == "rbm" and body.branches:
        yield "A Boltzmann machine is a dense layer. Use pretraining=stacked with this body."
