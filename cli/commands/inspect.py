"""`diabolo inspect`."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from rich.table import Table

from ...schemas.config import RunConfig
from ...schemas.data_options import DataOptions
from ..console import plain, print_json, results
from ..options import Json
from ..run_settings import with_settings
from ..settings_options import DATA, MODEL

if TYPE_CHECKING:
    from ...schemas.results.inspection import FeatureSummary, Inspection

MAX_FEATURES = 60
MAX_LABELS = 12


@with_settings(DATA | {"goal": MODEL["goal"]})
def inspect(config: RunConfig, as_json: Json = False) -> None:
    """Show what a run would make of the data."""
    from ... import readers

    inspection = readers.inspect(config.only(DataOptions))
    if as_json:
        print_json(inspection.model_dump(exclude_defaults=True))
    else:
        _print_inspection(inspection)


def _print_inspection(inspection: "Inspection") -> None:
    results.print(
        f"{_count(inspection.rows, 'row')}, {_count(len(inspection.features), 'feature')}",
        style="bold",
    )
    results.print(plain("; ".join(f"{key}: {value}" for key, value in inspection.read_as.items())))
    results.print("; ".join(f"{split}: {count:,}" for split, count in inspection.splits.items()))
    if inspection.split_note:
        results.print(plain(f"Split: {inspection.split_note}."))
    if inspection.label:
        counts = [f"{label} {count:,}" for label, count in inspection.labels.items()]
        shown = counts if len(counts) <= MAX_LABELS else [*counts[:MAX_LABELS], "..."]
        results.print(plain(f"Labels in {inspection.label!r}: {', '.join(shown)}"))

    features = [part for feature in inspection.features for part in (feature, *feature.channels)]
    table = Table("feature", "kind", "missing", "", box=None, pad_edge=False)
    table.columns[2].justify = "right"
    for feature in features[:MAX_FEATURES]:
        kind = "date" if feature.date else feature.kind
        table.add_row(plain(feature.name), kind, f"{feature.missing:,}", _detail(feature))
    results.print("", table, sep="\n")
    if len(features) > MAX_FEATURES:
        results.print(f"... and {len(features) - MAX_FEATURES:,} more, which --json lists.")
    if inspection.skipped:
        results.print()
    for column in inspection.skipped:
        results.print(plain(f"Skipped {column.name!r}: {column.why}."))
    if inspection.hint:
        results.print(f"\n{inspection.hint}")
    if inspection.problem:
        results.print(f"\n{inspection.problem}", style="yellow")


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _detail(feature: "FeatureSummary") -> str:
    if feature.mean is not None and feature.date:
        return f"mean {(datetime(1970, 1, 1) + timedelta(seconds=feature.mean)).date()}"
    if feature.mean is not None:
        return f"mean {feature.mean:.6g}"
    if feature.values is not None:
        return _count(feature.values, "value")
    return " x ".join(map(str, feature.shape))
