"""`diabolo run`."""

import typer

from ...pipeline.local.process_state import prepare_for_tensorflow
from ...schemas.config import RunConfig
from ...schemas.devices import Cluster
from ...schemas.errors import RefusedError
from ..console import messages, print_json
from ..options import Json
from ..run_settings import with_settings
from ..settings_options import DATA, MODEL, PUSH, WORKSPACE


@with_settings(WORKSPACE | PUSH | MODEL | DATA)
def run(config: RunConfig, as_json: Json = False) -> None:
    """Train a model, check it against PCA, and push it for serving."""
    if not Cluster.of_environment().is_chief:
        _run_worker(config)
        return
    from ...pipeline import run_config
    from ..progress import RunProgress
    from ..summary import print_summary, print_warnings

    progress = RunProgress()
    try:
        with progress.display:
            result = run_config(config, progress)
    except KeyboardInterrupt:
        messages.print("Stopped. The same command carries on from here.")
        raise
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_summary(result, config)
    print_warnings(result)
    if result.version is None:
        raise typer.Exit(RefusedError.exit_status)


def _run_worker(config: RunConfig) -> None:
    """Every machine runs the same command. All but the chief only run its training steps."""
    prepare_for_tensorflow(config.model_dump_json())
    from ...models.training.distributed.workers import work

    work(config.device)
