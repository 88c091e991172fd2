"""The options that say how to read the data. `inspect` and `run` share them."""

from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, text: str, panel: str = "Data") -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


def _list_option(name: str, metavar: str, text: str, panel: str = "Data") -> Any:
    """It may be repeated, or given once with commas between its values."""

    def split(values: list[str] | None) -> list[str] | None:
        return [part.strip() for value in values or () for part in value.split(",") if part] or None

    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, callback=split)


_READING = "Where the file misleads"
_SEQUENCES = "Sequences"

Test = Annotated[str | None, _option("--test", "DATA", "Files that hold the test split.")]
Label = Annotated[
    str | None, _option("--label", "COLUMN", "Each row's class. It is never an input.")
]
Id = Annotated[str | None, _option("--id", "COLUMN", "Names each row in results.")]
Ignore = Annotated[
    list[str] | None,
    _list_option("--ignore", "COLUMNS", "Columns to leave out, with commas between."),
]
Missing = Annotated[
    list[str] | None, _list_option("--missing", "VALUES", "Values that mean missing, such as -200.")
]
SplitColumn = Annotated[
    str | None, _option("--split-column", "COLUMN", "Says train, validation or test.")
]
Group = Annotated[
    str | None, _option("--group", "COLUMN", "Rows that share its value stay in one split.")
]
Normal = Annotated[
    str | None, _option("--normal", "VALUE", "The label of the normal rows. Only they train.")
]

Sequence = Annotated[
    str | None,
    _option("--sequence", "COLUMN", "Rows that share its value are one sequence.", _SEQUENCES),
]
OrderBy = Annotated[str | None, _option("--order-by", "COLUMN", "Orders the steps.", _SEQUENCES)]
Window = Annotated[
    int | None, _option("--window", "N", "Cut a long series into windows of N rows.", _SEQUENCES)
]
Stride = Annotated[
    int | None, _option("--stride", "N", "Start a window every N rows, not every row.", _SEQUENCES)
]

Kind = Annotated[
    str | None, _option("--kind", "KIND", "One of table, image, sequence and text.", _READING)
]
Numbers = Annotated[
    list[str] | None, _list_option("--numbers", "COLUMNS", "Read as numbers.", _READING)
]
Categories = Annotated[
    list[str] | None, _list_option("--categories", "COLUMNS", "Read as categories.", _READING)
]
Text = Annotated[
    list[str] | None, _list_option("--text", "COLUMNS", "Read as free text.", _READING)
]
Header = Annotated[
    bool | None, _option("--header/--no-header", "", "The first row names the columns.", _READING)
]
Decimal = Annotated[
    str | None, _option("--decimal", "MARK", "The decimal mark: a point or a comma.", _READING)
]
DateOrder = Annotated[
    str | None, _option("--date-order", "ORDER", "Either day-first or month-first.", _READING)
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "A code page, such as cp1250.", _READING)
]
