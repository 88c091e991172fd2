"""`diabolo index` and `diabolo search`."""

from typing import Annotated

import typer

from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource, SearchOptions
from ..console import print_result
from ..inference import lean_tensorflow, reporting_drift, row_counter
from ..options import Data, Json, Output
from ..settings_options import options_of, with_options


@with_options("source", ModelSource, options_of(ModelSource, ["workspace", "name", "version"]))
def index(source: ModelSource, data: Data, as_json: Json = False) -> None:
    """Hash rows, to search among them. Replaces the model's index, if it has one."""
    from ...serving.local import LocalVersion
    from ...serving.search.index_store import write_index

    version = LocalVersion.find(source.workspace, source.name, source.version)
    with lean_tensorflow(), reporting_drift() as drifted, row_counter() as counted:
        record = write_index(source.workspace, version, counted(version.batches(data)))
    text = (
        f"Indexed {record.rows:,} rows as {record.bits}-bit hashes, with version "
        f"{record.version} of {source.name}. Next: diabolo search QUERIES -k 10 -o matches.csv"
    )
    print_result(as_json, {**record.model_dump(), "moved": drifted}, text)


@with_options("options", SearchOptions, options_of(SearchOptions))
@with_options("source", ModelSource, options_of(ModelSource, ["workspace", "name"]))
def search(
    source: ModelSource,
    options: SearchOptions,
    output: Output,
    queries: Annotated[str | None, typer.Argument(help="A file, a folder or a glob.")] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Find near-duplicates among the indexed rows.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find the indexed rows that are nearest to each query."""
    from ... import readers
    from ...readers.writing.overwriting import check_inference_output
    from ...serving.search.index import Index

    if duplicates == (queries is not None):
        raise InputError("Give either QUERIES or --duplicates.")
    if not duplicates and options.max_matches is None and output.suffix.lower() == ".npy":
        raise InputError("A .npy file has k matches for each query. Give -k, or write a .csv.")
    check_inference_output(output, source.workspace, queries)
    index = Index(source.workspace, source.name)
    with lean_tensorflow(), reporting_drift() as drifted, row_counter() as counted:
        if queries is None:
            matches = index.stream_duplicates(options)
        else:
            matches = index.stream_matches(counted(index.model.batches(queries)), options)
        count = readers.write_results(output, matches, index.model.provenance)
    record = index.record
    summary = {"output": str(output), "queries": count, "index": record.model_dump()}
    text = (
        f"Wrote the matches of {count:,} rows among {record.rows:,} to {output}, with version "
        f"{record.version} of {source.name}."
    )
    print_result(as_json, {**summary, "moved": drifted}, text)
