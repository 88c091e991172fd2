"""`diabolo index` and `diabolo search`."""

from pathlib import Path
from typing import Annotated

import typer

from ...schemas.errors import InputError
from ...schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...storage.workspace import Workspace
from ..console import print_json, results
from ..inference import Output, VersionNumber, lean_tensorflow, noting_drift, progress
from ..options import Data, Json, Name, WorkspacePath
from ..outputs import refuse_overwriting


def index(
    data: Data,
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Name = DEFAULT_NAME,
    version: VersionNumber = None,
    as_json: Json = False,
) -> None:
    """Hash rows, to search among them. Replaces the model's index, if it has one."""
    from ...serving.local import LocalVersion
    from ...serving.search.index_store import write_index
    from ...storage.versions import find_version

    model = LocalVersion(find_version(Workspace(workspace), name, version))
    with lean_tensorflow(), noting_drift() as moved, progress() as counted:
        record = write_index(Workspace(workspace), model, counted(model.batches(data)))
    if as_json:
        print_json({**record.model_dump(), "moved": moved})
    else:
        results.print(
            f"Indexed {record.rows:,} rows as {record.bits}-bit hashes, with version "
            f"{record.version} of {name}. Next: diabolo search QUERIES -k 10 -o matches.csv"
        )


def search(
    output: Output,
    queries: Annotated[str | None, typer.Argument(help="A file, a folder or a glob.")] = None,
    k: Annotated[
        int | None, typer.Option("-k", help="Matches for each query: 10, or all within --radius.")
    ] = None,
    radius: Annotated[int | None, typer.Option(help="The most bits that may differ.")] = None,
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Order the nearest hashes by their real-valued codes.")
    ] = False,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Find near-duplicates among the indexed rows.")
    ] = False,
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Name = DEFAULT_NAME,
    as_json: Json = False,
) -> None:
    """Find the indexed rows that are nearest to each query."""
    from ... import readers
    from ...serving.search.index import Index
    from ...serving.search.results import Wanted

    wanted = Wanted(k, radius, rerank)
    if duplicates == (queries is not None):
        raise InputError("Give either QUERIES or --duplicates.")
    if not duplicates and wanted.most is None and output.suffix.lower() == ".npy":
        raise InputError("A .npy file has k matches for each query. Give -k, or write a .csv.")
    refuse_overwriting(output, workspace, queries)
    opened = Index(workspace, name)
    with lean_tensorflow(), noting_drift() as moved, progress() as counted:
        if queries is None:
            matches = opened.own_matches(k, radius)
        else:
            matches = opened.matches(counted(opened.model.batches(queries)), wanted)
        count = readers.write_results(output, matches, opened.model.origin)
    record = opened.record
    if as_json:
        found = {"output": str(output), "queries": count, "index": record.model_dump()}
        print_json({**found, "moved": moved})
    else:
        results.print(
            f"Wrote the matches of {count:,} rows among {record.rows:,} to {output}, with version "
            f"{record.version} of {name}."
        )
