"""An index on disk: hashes, codes, ids and a copy of the model that made them.

Each build is `WORKSPACE/indexes/NAME/<number>/`, and appears whole by a rename.
"""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow_hotfix  # noqa: F401  Without it, pyarrow before 14 unpickles a type that a file names.

from ... import readers
from ...readers.batch import Batch
from ...schemas.addresses import checked_name
from ...schemas.base import Schema
from ...schemas.errors import InputError
from ...schemas.signatures import ENCODE, HASH
from ...storage.versions import list_versions
from ...storage.workspace import Workspace
from ..local import LocalVersion
from ..tensors import concatenate

FORMAT_VERSION = 1
RECORD_FILE = "index.json"


class IndexRecord(Schema):
    """The content of `index.json`."""

    format_version: int = FORMAT_VERSION
    name: str
    version: int
    digest: str
    """The name, version and digest of the model that made the index."""
    rows: int
    bits: int


def read_index(workspace: str | Path, name: str) -> tuple[IndexRecord, LocalVersion, Batch]:
    """The newest build: its record, its model, and its rows' hashes, codes and ids."""
    builds = list(list_versions(_base(workspace, name)).values())
    if not builds:
        raise InputError(
            f"The workspace {workspace} has no index named {name!r}. "
            "Make one with `diabolo index DATA`."
        )
    folder = builds[-1]
    try:
        record = _read_record(folder)
        model = LocalVersion(_model_copy(folder, record))
        hashes, codes = np.load(folder / "hashes.npy"), np.load(folder / "codes.npy", mmap_mode="r")
        table = pq.read_table(folder / "keys.parquet")
        if model.manifest.digest != record.digest:
            raise ValueError("its model is not the one that made its hashes")
        if not len(hashes) == len(codes) == record.rows:
            raise ValueError("its files differ in their count of rows")
    except (OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError) as error:
        cause = str(error).rstrip(".")
        raise InputError(
            f"Cannot open the index in {folder}: {cause}. Make it again with `diabolo index`."
        ) from error
    keys = {column: table[column].to_numpy() for column in table.column_names}
    return record, model, Batch({"hash": hashes, "code": codes}, keys)


def write_index(
    workspace: str | Path, model: LocalVersion, batches: Iterable[Batch]
) -> IndexRecord:
    """Indexes the batches. The model's earlier index is deleted only once this one is whole."""
    base = _base(workspace, model.name)
    base.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=base, prefix=".building-") as scratch:
        staged = Path(scratch) / "index"
        staged.mkdir()
        record = _write_files(staged, model, batches)
        earlier = list_versions(base)
        staged.rename(base / str(max(earlier, default=0) + 1))
    for folder in earlier.values():
        if (folder / RECORD_FILE).exists():
            shutil.rmtree(folder)
    return record


def _write_files(folder: Path, model: LocalVersion, batches: Iterable[Batch]) -> IndexRecord:
    hashes, keys = [], []

    def codes() -> Iterator[readers.Result]:
        for batch in batches:
            hashes.append(model.predict(HASH, batch.tensors)["hash"])
            keys.append(batch.keys)
            yield readers.Result(model.predict(ENCODE, batch.tensors)["code"], {})

    rows = readers.write_results(folder / "codes.npy", codes())
    if not rows:
        raise InputError("The data has no rows to index.")
    np.save(folder / "hashes.npy", np.concatenate(hashes))
    pq.write_table(pa.table(concatenate(keys)), folder / "keys.parquet")
    manifest = model.manifest
    record = IndexRecord(
        name=model.name,
        version=model.number,
        digest=manifest.digest,
        rows=rows,
        bits=manifest.model.bits,
    )
    shutil.copytree(model.folder, _model_copy(folder, record))
    (folder / RECORD_FILE).write_text(record.model_dump_json(indent=2))
    return record


def _read_record(folder: Path) -> IndexRecord:
    fields = json.loads((folder / RECORD_FILE).read_bytes())
    if fields["format_version"] > FORMAT_VERSION:
        raise ValueError(
            f"it has format {fields['format_version']} and needs a newer diabolo, since this one "
            f"reads up to {FORMAT_VERSION}"
        )
    return IndexRecord.model_validate(fields)


def _base(workspace: str | Path, name: str) -> Path:
    return Workspace(Path(workspace)).indexes / checked_name(name)


def _model_copy(folder: Path, record: IndexRecord) -> Path:
    return folder / "serving" / checked_name(record.name) / str(record.version)
