"""A comparison on this machine. All that can be checked is checked before TensorFlow loads."""

from collections.abc import Sequence

from ...models.comparison.classical import METHODS
from ...schemas.config import RunConfig
from ...schemas.errors import InputError
from ...schemas.results.leaderboard import Standings
from ..callbacks import Watcher
from ..local.run import prepared, tfx_loaded
from .candidates import common_part, contenders, resized


def compare(
    config: RunConfig,
    models: Sequence[str] | None = None,
    code_sizes: Sequence[int] = (),
    methods: Sequence[str] | None = None,
    watcher: Watcher | None = None,
) -> Standings:
    """Pushes nothing. Without `code_sizes`, every method gets the size that a run would choose."""
    watcher = watcher or Watcher()
    if config.tune:
        raise InputError("A comparison does not tune. Give --tune to `diabolo run`.")
    methods = list(METHODS) if methods is None else list(dict.fromkeys(methods))
    if unknown := [method for method in methods if method not in METHODS]:
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    configs = contenders(config, models)
    config = common_part(config)
    if not (configs or methods):
        raise InputError("There is nothing to compare. Name some with --model or --classical.")
    for size in code_sizes:
        for contender in (config, *configs.values()):
            resized(contender, size)
    widest = resized(config, max(code_sizes)) if code_sizes else config
    widest = widest.model_copy(update={"fresh": True})  # Nothing is pushed, so nothing is kept.
    with prepared(widest, watcher) as run, tfx_loaded(config, watcher):
        from .runner import tournament

        return tournament(run, configs, sorted(set(code_sizes)), methods, watcher)
