"""Batch inference: any amount of input to a file, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import grpc

from ... import readers
from ...readers.batch import Batch
from ...schemas.errors import InputError
from ...schemas.signatures import ENCODE, HASH, SCORE
from ...storage.versions import find_version
from ...storage.workspace import Workspace
from ..client import Client
from ..columns import code_columns, hash_columns, score_columns
from ..local import LocalModel, LocalVersion
from ..model import Model
from ..pinned import Version

# The output that a .npy file gets, and the columns that a table gets.
_FORMS = {
    ENCODE: ("code", code_columns),
    HASH: ("hash", hash_columns),
    SCORE: ("score", score_columns),
}


@dataclass(frozen=True)
class Source:
    """Where a model is: on the server if there is one, or else in the workspace."""

    workspace: Path
    name: str
    version: int | None = None
    server: str | None = None
    tls_ca: Path | None = None
    verified: bool = False
    """This command has already checked the version's checksums."""

    def open(self) -> Model:
        if self.server is None:
            if self.tls_ca:
                raise InputError("--tls-ca is for a server. Name one with --server HOST:PORT.")
            folder = find_version(Workspace(self.workspace), self.name, self.version)
            return LocalModel(LocalVersion(folder, verified=self.verified))
        try:
            tls = grpc.ssl_channel_credentials(self.tls_ca.read_bytes()) if self.tls_ca else False
        except OSError as error:
            raise InputError(f"Cannot read {self.tls_ca}: {error.strerror}.") from error
        return Client(self.server, self.name, version=self.version, tls=tls)


class Written(NamedTuple):
    rows: int
    version: int
    digest: str


def write(version: Version, signature: str, batches: Iterable[Batch], output: Path) -> Written:
    """Writes the answers in the input's order, whole or not at all."""
    manifest, answers = version.manifest, version.answers(signature, batches)
    if signature in _FORMS:
        array, columns = _FORMS[signature]
        results = (
            readers.Result(answer.tensors[array], columns(answer.tensors, manifest), answer.keys)
            for answer in answers
        )
        rows = readers.write_results(output, results, version.origin)
    else:
        rows = readers.write_rows(output, answers, manifest.dataset, version.origin)
    return Written(rows, version.number, manifest.digest)
