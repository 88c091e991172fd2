"""A comparison on this machine. All that can be checked is checked before TensorFlow loads."""

from collections.abc import Sequence

from ...models.comparison.classical import METHODS
from ...models.comparison.quantizers import QUANTIZERS
from ...schemas.config import RunConfig
from ...schemas.errors import InputError
from ...schemas.goals import GOALS
from ...schemas.results.leaderboard import Leaderboard
from ..callbacks import RunCallback
from ..local.run import prepared, tfx_loaded
from .candidates import candidates, resized, shared_config


def compare(
    config: RunConfig,
    models: Sequence[str] | None = None,
    code_sizes: Sequence[int] = (),
    methods: Sequence[str] | None = None,
    callback: RunCallback | None = None,
) -> Leaderboard:
    """Fits and measures autoencoders and classical methods on the same splits. Pushes nothing.

    Args:
        config: The data and the settings that all candidates share.
        models: The autoencoders, each as presets joined by `+`. By default, the common ones.
        code_sizes: Each is tried with every method. By default, the size that a run would choose.
        methods: The names of the classical methods. By default Faiss's quantizers for a hash of
            neighbours, and else all the others.
        callback: Is told of each step.

    Returns:
        The leaderboard, with the path of its HTML page.
    """
    callback = callback or RunCallback()
    if config.tune:
        raise InputError("A comparison does not tune. Give --tune to `diabolo run`.")
    if config.timed:
        raise InputError("A comparison has no monitors. Compare on --goal detect with --window.")
    seeks_neighbours = GOALS[config.goal].measure(config.recipe()) == "recall"
    known = METHODS | QUANTIZERS if seeks_neighbours else METHODS
    if methods is None:
        methods = list(QUANTIZERS if seeks_neighbours else METHODS)
    methods = list(dict.fromkeys(methods))
    if unknown := [method for method in methods if method not in known]:
        hint = " Faiss's methods are for --goal hash." * (unknown[0] in QUANTIZERS)
        raise InputError(
            f"There is no method {unknown[0]!r}. Choose from {', '.join(known)}.{hint}"
        )
    configs = candidates(config, models)
    config = shared_config(config)
    if not (configs or methods):
        raise InputError("There is nothing to compare. Name some with --model or --classical.")
    for size in code_sizes:
        for candidate in (config, *configs.values()):
            resized(candidate, size)
    widest = resized(config, max(code_sizes)) if code_sizes else config
    widest = widest.model_copy(update={"fresh": True})  # Nothing is pushed, so nothing is kept.
    with prepared(widest, callback) as run, tfx_loaded(config, callback):
        from .runner import run_comparison

        return run_comparison(run, configs, sorted(set(code_sizes)), methods, callback)
