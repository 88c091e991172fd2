"""`diabolo inspect`."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from . import data_options as given
from .console import print_json, results
from .options import Assignments, ConfigFile, Data, Json

if TYPE_CHECKING:
    from ..schemas.inspection import FeatureSummary, Inspection

MOST_ROWS = 60
MOST_LABELS = 12


def inspect(
    data: Data,
    label: given.Label = None,
    id: given.Id = None,
    ignore: given.Ignore = None,
    missing: given.Missing = None,
    test: given.Test = None,
    split_column: given.SplitColumn = None,
    group: given.Group = None,
    normal: given.Normal = None,
    sequence: given.Sequence = None,
    order_by: given.OrderBy = None,
    window: given.Window = None,
    stride: given.Stride = None,
    kind: given.Kind = None,
    numbers: given.Numbers = None,
    categories: given.Categories = None,
    text: given.Text = None,
    header: given.Header = None,
    decimal: given.Decimal = None,
    date_order: given.DateOrder = None,
    encoding: given.Encoding = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    json: Json = False,
) -> None:
    """Show what a run would make of the data."""
    arguments = dict(locals())
    from .. import readers
    from ..schemas.config import load_config
    from ..schemas.data_options import DataOptions

    options = {name: arguments[name] for name in DataOptions.model_fields}
    found = readers.inspect(load_config(config, assignments or [], options).only(DataOptions))
    if json:
        print_json(found.model_dump(exclude_defaults=True))
    else:
        _show(found)


def _show(found: "Inspection") -> None:
    results.print(f"{found.rows:,} rows, {len(found.features):,} features", style="bold")
    results.print(_plain("; ".join(f"{key}: {value}" for key, value in found.read_as.items())))
    results.print("; ".join(f"{split}: {count:,}" for split, count in found.splits.items()))
    if found.label:
        counts = [f"{label} {count:,}" for label, count in found.labels.items()]
        shown = counts if len(counts) <= MOST_LABELS else [*counts[:MOST_LABELS], "..."]
        results.print(_plain(f"Labels in {found.label!r}: {', '.join(shown)}"))

    features = [part for feature in found.features for part in (feature, *feature.channels)]
    table = Table("feature", "kind", "missing", "", box=None, pad_edge=False)
    table.columns[2].justify = "right"
    for feature in features[:MOST_ROWS]:
        kind = "date" if feature.date else feature.kind
        table.add_row(_plain(feature.name), kind, f"{feature.missing:,}", _detail(feature))
    results.print("", table, sep="\n")
    if len(features) > MOST_ROWS:
        results.print(f"... and {len(features) - MOST_ROWS:,} more, which --json lists.")
    if found.skipped:
        results.print()
    for column in found.skipped:
        results.print(_plain(f"Skipped {column.name!r}: {column.why}."))
    if found.problem:
        results.print(f"\n{found.problem}", style="yellow")


def _plain(text: str) -> Text:
    """Users' text must not steer the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text))


def _detail(feature: "FeatureSummary") -> str:
    if feature.mean is not None and feature.date:
        return f"mean {(datetime(1970, 1, 1) + timedelta(seconds=feature.mean)).date()}"
    if feature.mean is not None:
        return f"mean {feature.mean:.6g}"
    if feature.values is not None:
        return f"{feature.values:,} value{'' if feature.values == 1 else 's'}"
    return " x ".join(map(str, feature.shape))
