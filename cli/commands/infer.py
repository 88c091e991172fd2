"""`diabolo encode`, `hash`, `score`, `reconstruct` and `sample`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas import signatures
from ...schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..console import print_json, results
from ..inference import Output, VersionNumber, lean_tensorflow, noting_drift, progress
from ..options import Data, Json, Name, WorkspacePath
from ..outputs import refuse_overwriting

if TYPE_CHECKING:
    from ...readers.batch import Batch
    from ...serving.batch.inference import Source, Written
    from ...serving.pinned import Version

Server = Annotated[
    str | None,
    typer.Option("--server", metavar="HOST:PORT", help="Ask this server, not the workspace."),
]
Tls = Annotated[
    Path | None,
    typer.Option("--tls-ca", help="Use TLS, trusting the certificates in this PEM file."),
]
BeamOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--beam",
        help="A Beam option, such as --beam=--direct_num_workers=4. May be repeated. With any, "
        "this runs as a Beam job and the output is a folder of shards.",
    ),
]


def _command(signature: str, summary: str) -> Callable[..., None]:
    def command(
        data: Data,
        output: Output,
        workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
        name: Name = DEFAULT_NAME,
        version: VersionNumber = None,
        server: Server = None,
        tls_ca: Tls = None,
        beam: BeamOptions = None,
        as_json: Json = False,
    ) -> None:
        from ...serving.batch.inference import Source

        refuse_overwriting(output, workspace, data)
        source = Source(workspace, name, version, server, tls_ca)
        with lean_tensorflow(), noting_drift() as moved:
            if beam:
                from ...serving.batch.beam_job import write_shards

                written = write_shards(source, signature, data, output, beam)
            else:
                written = _write(source, signature, lambda version: version.batches(data), output)
        _report(written, name, output, as_json, moved=moved)

    command.__name__, command.__doc__ = signature, summary
    return command


encode = _command(signatures.ENCODE, "Write each row's code.")
hash_ = _command(signatures.HASH, "Write each row's hash, to search by.")
score = _command(signatures.SCORE, "Write how strange each row is, and why.")
reconstruct = _command(signatures.RECONSTRUCT, "Write each row as the model rebuilds it.")


def sample(
    output: Output,
    count: Annotated[int, typer.Option("-n", min=1, help="How many rows to make.")] = 16,
    seed: Annotated[int, typer.Option(min=0, help="A seed always gives the same rows.")] = 0,
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Name = DEFAULT_NAME,
    version: VersionNumber = None,
    server: Server = None,
    tls_ca: Tls = None,
    as_json: Json = False,
) -> None:
    """Write new rows, from a model that generates."""
    from ...serving.batch.inference import Source
    from ...serving.pinned import seed_batches

    refuse_overwriting(output, workspace)
    source = Source(workspace, name, version, server, tls_ca)
    with lean_tensorflow():
        written = _write(source, signatures.SAMPLE, lambda _: seed_batches(count, seed), output)
    _report(written, name, output, as_json)


def _write(
    source: Source, signature: str, batches: Callable[[Version], Iterable[Batch]], output: Path
) -> Written:
    from ...serving.batch.inference import write

    with progress() as counted, source.open() as model:
        return model.on_one_version(
            lambda version: write(version, signature, counted(batches(version)), output)
        )


def _report(written: Written, name: str, output: Path, as_json: bool, **more: object) -> None:
    if as_json:
        print_json({"output": str(output), "name": name, **written._asdict(), **more})
    else:
        results.print(
            f"Wrote {written.rows:,} rows to {output}, with version {written.version} of {name}."
        )
