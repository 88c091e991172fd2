"""`diabolo index` and `diabolo search`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource, SearchOptions
from ..console import messages, plain, print_json, print_result, results
from ..inference import lean_tensorflow, progress_line, reporting_drift, row_counter
from ..options import Json
from ..settings_options import options_of, with_options

Rows = Annotated[str | None, typer.Argument(help="A file, a folder or a glob.")]


@with_options("source", ModelSource, options_of(ModelSource, ["workspace", "name", "version"]))
def index(
    source: ModelSource,
    data: Rows = None,
    add: Annotated[
        bool, typer.Option("--add", help="Add DATA to the index. A row replaces any with its id.")
    ] = False,
    remove: Annotated[
        str | None,
        typer.Option(
            metavar="IDS",
            help="Remove rows: ids with commas between, or a file of them. If the rows have no "
            "ids, their numbers.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Hash rows, to search among them. Without --add or --remove, it replaces the index."""
    from ...serving.local import LocalVersion
    from ...serving.search.store.snapshot import has_index, index_base, read_index
    from ...serving.search.store.writer import IndexWriter

    if (data is None) == (remove is None) or (add and data is None):
        raise InputError("Give DATA, or DATA with --add, or --remove IDS.")
    base, model = index_base(source.workspace, source.name), None
    if remove is not None:
        read_index(base)  # Refuse a wrong workspace before anything is made in it.
    elif not (add and has_index(base)):
        model = LocalVersion.find(source.workspace, source.name, source.version)
    with (
        lean_tensorflow(),
        reporting_drift() as drifted,
        progress_line() as progress,
        IndexWriter(base, progress).writing(messages.print) as writer,
    ):
        if model and not (add and has_index(base)):  # Another may have made it meanwhile.
            change = writer.build(model, model.batches(data))
            text = _built(change)
        else:
            current = writer.open()
            if source.version not in (None, current.record.version):
                raise InputError(
                    f"The index was made by version {current.record.version}, and only that "
                    "version's hashes fit it. Leave out --version, or make the index again."
                )
            if add:
                change = writer.add(current, current.model.batches(data))
                text = _added(change)
            else:
                change = writer.remove(current, remove)
                text = f"Removed {change.removed:,} rows. The index has {change.record.rows:,}."
    _warn_of_unknown(change.unknown)
    counts = {name: value for name, value in change._asdict().items() if name != "record"}
    print_result(as_json, {**change.record.summary(), **counts, "moved": drifted}, text)


def _built(change: Any) -> str:
    record = change.record
    if change.replaced:
        message = f"This replaced the earlier index of {record.name}. --add keeps an index's rows."
        messages.print(message, style="yellow")
    return (
        f"Indexed {record.rows:,} rows as {record.bits}-bit hashes, with version "
        f"{record.version} of {record.name}. Next: diabolo search QUERIES -k 10 -o matches.csv"
    )


def _added(change: Any) -> str:
    record = change.record
    replaced = f" They replaced {change.removed:,} with the same ids." * bool(change.removed)
    return (
        f"Added {change.added:,} rows, numbered from {record.next_row - change.added:,}."
        f"{replaced} The index has {record.rows:,}."
    )


def _warn_of_unknown(ids: tuple[str, ...]) -> None:
    from ...readers.column_names import listing

    if ids:
        message = f"Warning: {len(ids):,} of the ids are not in the index: {listing(ids, 5)}."
        messages.print(message, style="yellow")


@with_options("options", SearchOptions, options_of(SearchOptions))
@with_options(
    "source", ModelSource, options_of(ModelSource, ["workspace", "name", "server", "tls_ca"])
)
def search(
    source: ModelSource,
    options: SearchOptions,
    queries: Rows = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .parquet or .npy file. --text needs none."),
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Search for these words, and print matches.")
    ] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Find the copies among the indexed rows.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find the indexed rows that are nearest to each query."""
    from ...readers.writing.overwriting import check_inference_output

    if (queries is not None) + (text is not None) + duplicates != 1:
        raise InputError("Give either QUERIES, --text WORDS or --duplicates.")
    if output is not None:
        if not duplicates and options.max_matches is None and output.suffix.lower() == ".npy":
            raise InputError("A .npy file has k matches for each query. Give -k, or write a .csv.")
        check_inference_output(output, source.workspace, queries)
    if text is not None:
        _search_text(source, options, text, output, as_json)
    elif output is None:
        raise InputError("Name a .csv, .parquet or .npy file for the matches, with -o.")
    elif queries is not None:
        _search_rows(source, options, queries, output, as_json)
    else:
        _find_duplicates(source, options, output, as_json)


def _with_index(source: ModelSource, job: Callable[[Any], Any]) -> Any:
    """Calls `job` with the `Searcher` of the server or the workspace that the options name."""
    if source.server:
        from ...serving.batch.inference import open_client

        with open_client(source.server, source) as client:
            return client.with_index(job)
    from ...serving.search.local_searcher import LocalSearcher
    from ...serving.search.store.snapshot import index_base

    searcher = LocalSearcher.open(index_base(source.workspace, source.name))
    with lean_tensorflow():
        return job(searcher)


def _search_rows(
    source: ModelSource, options: SearchOptions, queries: str, output: Path, as_json: bool
) -> None:
    from ... import readers
    from ...serving import EmptyQueryWarning

    def job(searcher: Any) -> tuple[int, Any]:
        matches = searcher.results(counted(searcher.model.batches(queries)), options, empty.extend)
        return readers.write_results(output, matches, searcher.model.provenance), searcher.record

    empty: list[int] = []
    with reporting_drift() as drifted, row_counter() as counted:
        count, record = _with_index(source, job)
    if empty:
        messages.print(f"Warning: {EmptyQueryWarning(empty)}", style="yellow")
    summary = {"output": str(output), "queries": count, "empty_queries": len(empty)}
    text = (
        f"Wrote the matches of {count:,} rows among {record.rows:,} to {output}, with version "
        f"{record.version} of {source.name}."
    )
    print_result(as_json, {**summary, "index": record.summary(), "moved": drifted}, text)


def _search_text(
    source: ModelSource, options: SearchOptions, text: str, output: Path | None, as_json: bool
) -> None:
    from ... import readers

    searcher, answers = _with_index(source, lambda one: (one, one.text_answers(text, options)))
    if output:
        result = answers.result({}, 0, options.max_matches)
        readers.write_results(output, [result], searcher.model.provenance)
    matches = answers.records()
    if as_json:
        print_json({"matches": matches, "index": searcher.record.summary()})
    elif matches:
        _print_table([tuple(matches[0]), *(tuple(match.values()) for match in matches)])
    else:
        messages.print("No row matches.")


def _print_table(rows: list[tuple[Any, ...]]) -> None:
    cells = [[f"{c:.4f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        results.print(plain("  ".join(map(str.ljust, row, widths)).rstrip()))


def _find_duplicates(
    source: ModelSource, options: SearchOptions, output: Path, as_json: bool
) -> None:
    from ... import readers
    from ...serving.search.duplicates import Duplicates
    from ...serving.search.store.snapshot import index_base, read_index

    if source.server:
        raise InputError("--duplicates reads the whole index. Run it where the workspace is.")
    index = read_index(index_base(source.workspace, source.name))
    with progress_line(quiet_seconds=0) as progress:
        duplicates = Duplicates(index, options, progress)
        readers.write_results(output, duplicates.results(), index.model.provenance)
    record, counts = index.record, duplicates.counts
    if counts:
        text = (
            f"Of {record.rows:,} rows, {counts['rows']:,} have copies, in {counts['groups']:,} "
            f"groups, and {counts['exact']:,} have exact ones. Wrote them to {output}."
        )
    else:
        text = f"Wrote the matches of {record.rows:,} rows to {output}."
        advice = "This index has format 1, and cannot tell which are exact. Make it again with "
        messages.print(f"Warning: {advice}`diabolo index DATA`.", style="yellow")
    summary = {"output": str(output), "queries": record.rows, "duplicates": counts}
    print_result(as_json, {**summary, "index": record.summary(), "moved": {}}, text)
