"""`diabolo compare`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from ...schemas.config import RunConfig
from ...schemas.errors import InputError
from ...schemas.slots.unused_settings import SHARED_BY_MODELS
from ..console import print_json, results
from ..options import Json
from ..run_settings import with_settings
from ..settings_options import DATA, MODEL, WORKSPACE

if TYPE_CHECKING:
    from ...schemas.results.leaderboard import Leaderboard

SHARED = {name: MODEL[name] for name in MODEL if name not in ("model", "code_size", "tune")}
SHORT_TITLES = {"squared_error": "error", "trustworthiness": "trust", "clustering": "clusters"}


def _option(name: str, text: str) -> Any:
    return typer.Option(name, metavar="A,B", help=text, rich_help_panel="What to compare")


@with_settings(WORKSPACE | SHARED | DATA, SHARED_BY_MODELS)
def compare(
    config: RunConfig,
    models: Annotated[
        str | None, _option("--model", "Presets, such as default,sparse+denoising; or none.")
    ] = None,
    code_sizes: Annotated[str | None, _option("--code-size", "Sizes, such as 2,8,32.")] = None,
    methods: Annotated[
        str | None, _option("--classical", "Methods, such as pca,isomap; or none. Else all.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure presets, code sizes and classical methods on the same splits."""
    from ...pipeline import comparison
    from ..progress import RunProgress

    try:
        sizes = [int(size) for size in _split(code_sizes) or ()]
    except ValueError:
        raise InputError(f"--code-size takes numbers, such as 2,8, not {code_sizes!r}.") from None
    progress = RunProgress()
    with progress.display:
        leaderboard = comparison.compare(config, _split(models), sizes, _split(methods), progress)
    if as_json:
        print_json(leaderboard.model_dump(mode="json"))
    else:
        _print_leaderboard(leaderboard)


def _split(text: str | None) -> list[str] | None:
    if text is None:
        return None
    return [name for name in map(str.strip, text.split(",")) if name not in ("", "none")]


def _print_leaderboard(leaderboard: "Leaderboard") -> None:
    columns = leaderboard.columns | {"fitted_rows": "rows"}
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column("method", overflow="fold")
    for field, title in ({"code_size": "code"} | columns).items():
        table.add_column(SHORT_TITLES.get(field, title), justify="right", overflow="fold")
    for entry in leaderboard.entries:
        figures = [leaderboard.formatted(entry, field) for field in ("code_size", *columns)]
        table.add_row(entry.method, *figures, style="bold" if entry == leaderboard.winner else None)
    results.print("", table, "", sep="\n")
    for note in dict.fromkeys(f"{e.method}: {e.note}" for e in leaderboard.entries if e.note):
        results.print(note)
    results.print(f"\nRanked by {leaderboard.measure} on {leaderboard.test_rows:,} test rows.")
    results.print(f"Page: {leaderboard.page}")
    if winner := leaderboard.winner:
        results.print(f"To ship the best autoencoder, {winner.method}:\n{leaderboard.command}")
    else:
        results.print("None of these is an autoencoder that the gate would pass.")
