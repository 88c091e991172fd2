"""`diabolo inspect`."""

from datetime import datetime, timedelta

from rich.table import Table

from ... import readers
from ...schemas.config import RunConfig
from ...schemas.data_options import DataOptions
from ...schemas.results.inspection import FeatureSummary, Inspection
from ..console import plain, print_json, results
from ..options import Json
from ..settings import with_settings
from ..settings_options import DATA

MOST_ROWS = 60
MOST_LABELS = 12


@with_settings(DATA)
def inspect(config: RunConfig, as_json: Json = False) -> None:
    """Show what a run would make of the data."""
    found = readers.inspect(config.only(DataOptions))
    if as_json:
        print_json(found.model_dump(exclude_defaults=True))
    else:
        _show(found)


def _show(found: Inspection) -> None:
    results.print(
        f"{_count(found.rows, 'row')}, {_count(len(found.features), 'feature')}", style="bold"
    )
    results.print(plain("; ".join(f"{key}: {value}" for key, value in found.read_as.items())))
    results.print("; ".join(f"{split}: {count:,}" for split, count in found.splits.items()))
    if found.split_note:
        results.print(plain(f"Split: {found.split_note}."))
    if found.label:
        counts = [f"{label} {count:,}" for label, count in found.labels.items()]
        shown = counts if len(counts) <= MOST_LABELS else [*counts[:MOST_LABELS], "..."]
        results.print(plain(f"Labels in {found.label!r}: {', '.join(shown)}"))

    features = [part for feature in found.features for part in (feature, *feature.channels)]
    table = Table("feature", "kind", "missing", "", box=None, pad_edge=False)
    table.columns[2].justify = "right"
    for feature in features[:MOST_ROWS]:
        kind = "date" if feature.date else feature.kind
        table.add_row(plain(feature.name), kind, f"{feature.missing:,}", _detail(feature))
    results.print("", table, sep="\n")
    if len(features) > MOST_ROWS:
        results.print(f"... and {len(features) - MOST_ROWS:,} more, which --json lists.")
    if found.skipped:
        results.print()
    for column in found.skipped:
        results.print(plain(f"Skipped {column.name!r}: {column.why}."))
    if found.problem:
        results.print(f"\n{found.problem}", style="yellow")


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _detail(feature: FeatureSummary) -> str:
    if feature.mean is not None and feature.date:
        return f"mean {(datetime(1970, 1, 1) + timedelta(seconds=feature.mean)).date()}"
    if feature.mean is not None:
        return f"mean {feature.mean:.6g}"
    if feature.values is not None:
        return _count(feature.values, "value")
    return " x ".join(map(str, feature.shape))
