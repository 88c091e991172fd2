"""Options that several commands take, and that belong to no settings class."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[str, typer.Argument(help="A file, a folder or a glob.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="A .csv, .parquet or .npy file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated."),
]
WorkspacePath = Annotated[Path, typer.Option("--workspace", "-w", help="The workspace folder.")]
Name = Annotated[str, typer.Option("--name", help="The served model's name.")]
Version = Annotated[int | None, typer.Option(help="By default, the served one.")]
PushTo = Annotated[
    str | None, typer.Option(metavar="PLACE", help="Where runs push, if not to the workspace.")
]
