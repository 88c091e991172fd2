"""The `diabolo` command. Each command imports its heavy libraries only when it runs."""

import sys

import typer

from ..schemas.errors import DiaboloError
from .console import messages

app = typer.Typer(
    help="From your files to a served autoencoder, checked against PCA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except DiaboloError as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(error.exit_status)
