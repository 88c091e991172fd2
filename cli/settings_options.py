"""The settings that have an option of their own. `--set` reaches the others."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(
    kind: type, name: str, metavar: str, text: str, panel: str | None = None, **more: Any
) -> Any:
    """One that is None unless it is given. `name` may be several, with spaces between."""
    declared = typer.Option(
        *name.split(), metavar=metavar, help=text, rich_help_panel=panel, **more
    )
    return Annotated[kind | None, declared]


def _panel(title: str | None, *options: tuple[type, str, str, str]) -> dict[str, Any]:
    """By setting. A list's option may be repeated, or given once with commas in its value."""
    return {
        name.split()[0].split("/")[0][2:].replace("-", "_"): option(
            kind, name, metavar, text, title, callback=_split if kind == list[str] else None
        )
        for kind, name, metavar, text in options
    }


def _split(values: list[str] | None) -> list[str] | None:
    return [part.strip() for value in values or () for part in value.split(",") if part] or None


WORKSPACE = _panel(None, (Path, "--workspace -w", "DIR", "The workspace (diabolo-workspace)."))
PUSH = _panel(
    None,
    (str, "--name", "NAME", "The served model's name (model)."),
    (bool, "--force", "", "Push a model that the gate refused."),
    (bool, "--fresh", "", "Keep nothing of the served version: inputs, sizes or codes."),
    (str, "--push-to", "PLACE", "A folder, s3:// or gs:// address for the versions."),
    (str, "--pipeline-root", "PLACE", "A folder, s3:// or gs:// address for the artifacts."),
)
PUSH["beam"] = option(
    list[str], "--beam", "OPTION", "For the data steps, such as --beam=--direct_num_workers=2."
)
MODEL = _panel(
    "Model",
    (str, "--goal", "GOAL", "encode (default), hash, detect, denoise, generate or visualize."),
    (str, "--model", "A,B", "Presets, such as sparse,denoising."),
    (int, "--code-size", "K", "Numbers in a code."),
    (int, "--bits", "B", "Bits in a hash."),
    (bool, "--clean", "", "The training data holds no anomalies."),
    (float, "--false-alarm-rate", "SHARE", "The share of normal rows to flag (0.01)."),
    (int, "--epochs", "N", "Passes over the rows. Else it stops by itself."),
    (float, "--time-budget", "SECONDS", "The longest to train for."),
    (int, "--tune", "N", "Try N configurations, and train the best."),
    (str, "--device", "DEVICE", "auto (default), cpu, gpu or tpu."),
    (int, "--seed", "N", "Fixes the weights and noise, never the split."),
)
DATA = {
    **_panel(
        "Data",
        (str, "--test", "DATA", "Files that hold the test split."),
        (str, "--label", "COLUMN", "Each row's class. It is never an input."),
        (str, "--id", "COLUMN", "Names each row in results."),
        (list[str], "--ignore", "COLUMNS", "Columns to leave out, with commas between."),
        (list[str], "--missing", "VALUES", "Values that mean missing, such as -200."),
        (list[str], "--not-missing", "VALUES", "Categories that look missing, such as NA."),
        (str, "--last", "SPAN", "Only the rows of the last 28d, 12h or the like."),
        (str, "--last-by", "COLUMN", "The dates that --last counts by."),
        (bool, "--skip-broken", "", "Leave out images that cannot be read."),
        (str, "--split-column", "COLUMN", "Says train, validation or test."),
        (str, "--group", "COLUMN", "Rows that share its value stay in one split."),
        (str, "--normal", "VALUE", "The label of the normal rows. Only they train."),
        (list[str], "--ratings", "ROW,COLUMN,VALUE", "The columns of a ratings table, for dual."),
    ),
    **_panel(
        "Sequences",
        (str, "--sequence", "COLUMN", "Rows that share its value are one sequence."),
        (str, "--order-by", "COLUMN", "Orders the steps."),
        (int, "--window", "N", "Cut a long series into windows of N rows."),
        (int, "--stride", "N", "Start a window every N rows, not every row."),
    ),
    **_panel(
        "Where the file misleads",
        (str, "--kind", "KIND", "One of table, image, sequence and text."),
        (list[str], "--numbers", "COLUMNS", "Read as numbers."),
        (list[str], "--categories", "COLUMNS", "Read as categories."),
        (list[str], "--text", "COLUMNS", "Read as free text."),
        (str, "--sheet", "NAME", "A workbook's sheet, by its name or number."),
        (str, "--records", "KEY", "The key of a JSON object that holds the rows."),
        (int, "--start-row", "N", "The line or row on which the table starts."),
        (bool, "--header/--no-header", "", "The first row names the columns."),
        (str, "--decimal", "MARK", "The decimal mark: a point or a comma."),
        (str, "--date-order", "ORDER", "Either day-first or month-first."),
        (str, "--encoding", "NAME", "A code page, such as cp1250."),
    ),
}
