"""The `diabolo` command. Each command imports its heavy libraries only when it runs."""

import sys

import typer

from ..compat.start_up import own_the_process
from ..schemas.errors import DiaboloError
from .commands import (
    compare,
    evaluate,
    history,
    infer,
    inspect,
    kubeflow,
    monitor,
    run,
    search,
    serve,
)
from .console import messages

app = typer.Typer(
    help="From your files to a served autoencoder, checked against PCA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

COMMANDS = {
    "Train": [inspect.inspect, run.run, compare.compare, evaluate.evaluate],
    "Use": [
        infer.encode,
        infer.hash_,
        infer.score,
        infer.reconstruct,
        infer.impute,
        infer.sample,
        serve.serve,
    ],
    "Monitor": [monitor.events, monitor.watch],
    "Search": [search.index, search.search],
    "History": [history.runs, history.lineage, history.rollback, history.clean],
}
for panel, commands in COMMANDS.items():
    for command in commands:
        parser = serve.ServeCommand if command is serve.serve else None
        app.command(command.__name__.rstrip("_"), cls=parser, rich_help_panel=panel)(command)
app.add_typer(kubeflow.app, name="kubeflow", rich_help_panel="Scale out")


def main() -> None:
    """The console script. A `DiaboloError` ends it with a message and no traceback."""
    own_the_process()
    try:
        app()
    except DiaboloError as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(error.exit_status)
