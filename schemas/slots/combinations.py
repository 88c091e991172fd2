"""The combinations of slots that have no meaning, each with its reason."""

from collections.abc import Iterator

from .recipe import Recipe
from .settings import ACTIVATION_RANGES, SparsitySettings

DEEPEST_TREE = 12


def faults(recipe: Recipe) -> Iterator[str]:
    yield from _of_the_code(recipe)
    yield from _of_the_body(recipe)
    yield from _of_the_other_bodies(recipe)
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
    if code.has_posterior and recipe.loss.kind in ("correntropy", "hinge"):
        yield (
            f"A {code.kind} code needs a loss that is a likelihood, and {recipe.loss.kind} is "
            "none. Use adversarial in its place."
        )
    if code.refine and not _seeks_only_a_low_error(recipe):
        yield (
            "code.refine seeks only the lowest squared error, and would undo what this model is "
            "trained for. Leave it out, or use the goal encode with no preset but a body's."
        )
    if code.by_label and (code.kind, code.prior) != ("adversarial", "mixture"):
        yield "code.by_label chooses a mixture's component. Use the adversarial-mixture preset."


def _is_shaped(recipe: Recipe) -> bool:
    return recipe.code.kind != "plain" or recipe.code.activation != "linear" or recipe.is_sparse


def _seeks_only_a_low_error(recipe: Recipe) -> bool:
    is_usual = recipe.body.kind == "stack" and recipe.pretraining in (None, "pca")
    is_held = recipe.is_corrupted or _is_shaped(recipe) or set(recipe.penalties) - {"weight_decay"}
    return is_usual and not is_held and recipe.loss.kind in (None, "squared")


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


def _of_the_other_bodies(recipe: Recipe) -> Iterator[str]:
    body, code, kind = recipe.body, recipe.code, recipe.body.kind
    if body.branches and kind in ("projected", "tree", "gated", "recursive", "dual"):
        yield f"A {kind} body reads the whole row itself. Leave out conv and lstm."
    if body.hidden and kind in ("tree", "dual"):
        yield f"A {kind} body has no dense layers. Leave out body.hidden."
    if kind == "tree" and body.depth is not None and not 1 <= body.depth <= DEEPEST_TREE:
        yield f"body.depth counts a tree's levels of gates. Set it from 1 to {DEEPEST_TREE}."
    if body.unfolding and kind != "recursive":
        yield "body.unfolding is a form of the recursive body. Use the unfolding preset."
    if _is_shaped(recipe) and kind in ("recursive", "dual"):
        use = (
            "folds it in again with each piece" if kind == "recursive" else "multiplies its halves"
        )
        yield f"A {kind} body needs a plain, linear code, since it {use}. Choose one of the two."
    if kind == "gated" and code.kind == "symmetric":
        yield "A symmetric code must decode to a whole row, and a gated one holds only a relation."
    alters_rows = recipe.is_corrupted or recipe.penalties or recipe.loss.kind == "hinge"
    if kind == "dual" and (alters_rows or body.depth is not None):
        yield (
            "A rating is one value and two ids, which have no noise, slope or distance, and dual "
            "has its own layers and penalty. It combines only with robust."
        )


def _of_the_pretraining(recipe: Recipe) -> Iterator[str]:
    body, pretraining = recipe.body, recipe.pretraining
    if pretraining == "pca" and recipe.loss.kind == "cross_entropy":
        yield "PCA's outputs are not logits, so cross_entropy cannot start from them."
    if body.kind == "randnet" and pretraining not in (None, "pca"):
        yield "randnet's members share a code only because they all start from PCA."
    from_pca = pretraining in (None, "pca") and recipe.loss.kind != "cross_entropy"
    if body.kind == "projected" and not from_pca:
        yield "body.kind=projected is dense layers on PCA's components, so it must start from PCA."
    if body.kind == "tree" and pretraining in ("stacked", "rbm"):
        yield "A tree has no layers to train one by one. Leave out that pretraining."
    if body.kind in ("gated", "recursive", "dual") and pretraining != "none":
        yield f"A {body.kind} body has its own start. Use its preset, or set pretraining to none."
    if pretraining == "rbm" and set(body.activation) != {"sigmoid"}:
        yield "A Boltzmann machine's hidden units are sigmoids. Set body.activation to sigmoid."
    if pretraining == "rbm" and body.branches:
        yield "A Boltzmann machine is a dense layer. Use pretraining=stacked with this body."
