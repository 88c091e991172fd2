"""Builds an index, adds rows to it and removes them. A change appears whole or not at all.

Writers take turns, by a lock. Each first writes new files, then commits with one rename, and only
then deletes. What a killed writer leaves behind is deleted by the next.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import pyarrow as pa

from ....readers.batch import Batch
from ....readers.column_names import listing
from ....schemas.errors import InputError
from ....schemas.signatures import ENCODE, HASH
from ....storage.locations import is_file
from ....storage.publishing import flush
from ....storage.versions import list_versions
from ....storage.workspace import Workspace
from ...local import LocalVersion
from ..progress import Progress, silent
from ..record import IndexRecord, SegmentRecord
from . import ids
from .digests import row_digests
from .revision import Revision
from .segment import PREFIX, NewRows, write_segment
from .snapshot import (
    MODEL_FOLDER,
    RECORD_FILE,
    Snapshot,
    hash_is_code,
    is_in_use,
    model_copy,
    read_index,
    removed_file,
)

DRAFT = ".building-"


class Change(NamedTuple):
    """What a build, an add or a removal did."""

    record: IndexRecord
    """The index afterwards."""
    added: int = 0
    removed: int = 0
    """Rows that can no longer be found. After an add, those whose ids the new rows have."""
    unknown: tuple[str, ...] = ()
    """Ids that were to be removed, and that no row has."""
    replaced: bool = False
    """An earlier index made way for this one."""


class IndexWriter:
    """Changes the index in `base`. Its methods must be called within `writing`."""

    def __init__(self, base: Path, progress: Progress = silent) -> None:
        self._base, self._progress = base, progress

    @contextmanager
    def writing(self, on_wait: Progress = silent) -> Iterator["IndexWriter"]:
        """Waits for any other writer to finish, and keeps the rest waiting."""
        lock = filelock.FileLock(self._base.with_name(f".{self._base.name}.lock"))
        with Workspace(self._base.parent.parent).writing(), ExitStack() as held:
            self._base.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                on_wait("Waiting for another command that is changing this index.")
                held.enter_context(lock.acquire())
            held.callback(self._delete_unused)
            self._delete_unused()
            yield self

    def build(self, model: LocalVersion, batches: Iterable[Batch]) -> Change:
        """Indexes the batches, in place of any earlier index."""
        earlier = list_versions(self._base)
        staged = Path(tempfile.mkdtemp(dir=self._base, prefix=DRAFT), "index")
        manifest = model.manifest
        record = IndexRecord(
            name=model.name,
            version=model.number,
            digest=manifest.digest,
            rows=0,
            bits=manifest.model.bits,
        )
        shutil.copytree(model.folder, model_copy(staged, record))
        segment, keys = self._write_rows(staged, model, batches, record)
        record = _with_segments(record, [segment], next_row=segment.stored, keys=keys)
        (staged / RECORD_FILE).write_text(record.model_dump_json(indent=2))
        flush(*staged.rglob("*"), staged)
        staged.rename(self._base / str(max(earlier, default=0) + 1))
        flush(self._base)
        return Change(record, added=record.rows, replaced=bool(earlier))

    def open(self, earlier: Snapshot | None = None) -> Snapshot:
        """The index as it is now, to be given to `add` or `remove`."""
        index = read_index(self._base, earlier)
        if not index.record.has_digests:
            raise InputError(
                f"The index in {index.folder} has format 1, which holds no digests of its rows, "
                "so it can be searched but not changed. Make it again with `diabolo index DATA`."
            )
        return index

    def add(self, index: Snapshot, batches: Iterable[Batch]) -> Change:
        """Adds the batches, which are hashed by the index's own model.

        A new row takes over from the earlier rows that have its id.
        """
        record = index.record
        segment, keys = self._write_rows(index.folder, index.model, batches, record)
        revision = Revision(index, self._progress)
        added, removed = revision.append(segment), 0
        if keys == (record.id_column,):  # All the windows of a sequence share its id.
            removed = revision.remove_ids(added.keys[keys[0]], before=added)
        record = self._commit(index, revision, next_row=record.next_row + segment.stored)
        return Change(record, segment.stored, removed)

    def remove(self, index: Snapshot, given: Any) -> Change:
        """Removes the rows with these ids or, if the rows have none, with these numbers.

        `given` is a list of them, the path of a file of them, or text with commas between them.
        """
        revision = Revision(index, self._progress)
        wanted = _wanted_ids(given, index.record, revision)
        unknown = tuple(revision.unknown(wanted))
        if unknown and len(unknown) == len(wanted):
            what = index.record.id_column or "number"
            raise InputError(
                f"No row of the index has the {what} {listing(unknown, 5)}. Nothing was removed."
            )
        removed = revision.remove_ids(wanted)
        return Change(self._commit(index, revision), removed=removed, unknown=unknown)

    def _write_rows(
        self, folder: Path, model: LocalVersion, batches: Iterable[Batch], record: IndexRecord
    ) -> tuple[SegmentRecord, tuple[str, ...]]:
        """Writes a segment of rows that follow those of `record`. Also gives their keys' names."""
        keys = record.keys if record.next_row else None

        def new_rows() -> Iterator[NewRows]:
            nonlocal keys
            start = record.next_row
            for batch in filter(len, batches):
                keys = tuple(batch.keys) if keys is None else keys
                yield _hashed(model, batch, start, keys)
                start += len(batch)
                self._progress(f"{start - record.next_row:,} rows hashed")

        segment = write_segment(folder, new_rows(), record.rows, self._progress)
        if segment is None:
            raise InputError("The data has no rows to index.")
        return segment, keys or ()

    def _commit(self, index: Snapshot, revision: Revision, **fields: Any) -> IndexRecord:
        record = _with_segments(index.record, revision.write(), **fields)
        draft = index.folder / f"{DRAFT}{RECORD_FILE}"
        draft.write_text(record.model_dump_json(indent=2))
        for segment in set(record.segments) - set(index.record.segments):
            flush(*(index.folder / segment.name).iterdir(), index.folder / segment.name)
        flush(draft, index.folder)
        draft.replace(index.folder / RECORD_FILE)
        flush(index.folder)
        return record

    def _delete_unused(self) -> None:
        builds = list(list_versions(self._base).values())
        unused = list(self._base.glob(f"{DRAFT}*"))
        for folder in builds[:-1]:
            if (folder / RECORD_FILE).exists() or (folder / MODEL_FOLDER).exists():
                rest = [path for path in folder.iterdir() if path.name != MODEL_FOLDER]
                unused += rest if is_in_use(folder) else [folder]
        for path in unused + (_unlisted(builds[-1]) if builds else []):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()


def _unlisted(folder: Path) -> list[Path]:
    """A build's segments and lists of removed rows that its record does not name."""
    try:
        segments = IndexRecord.parse((folder / RECORD_FILE).read_bytes()).segments
    except (OSError, ValueError, KeyError, TypeError):
        return []
    listed = {path for own in segments for path in (folder / own.name, removed_file(folder, own))}
    found = [*folder.glob(f"{PREFIX}*/removed-*"), *folder.glob(f"{PREFIX}*")]
    return [path for path in found if path not in listed]


def _hashed(model: LocalVersion, batch: Batch, start: int, keys: tuple[str, ...]) -> NewRows:
    if tuple(batch.keys) != keys:
        raise InputError(
            f"The indexed rows are named by {listing(keys) or 'no column'}, and these by "
            f"{listing(batch.keys) or 'no column'}. Give all the rows the same id column, or none."
        )
    return NewRows(
        numbers=np.arange(start, start + len(batch)),
        hashes=model.predict(HASH, batch.tensors)["hash"],
        digests=row_digests(batch.tensors, model.manifest.dataset),
        keys={name: ids.as_ids(cells) for name, cells in batch.keys.items()},
        codes=None if hash_is_code(model) else model.predict(ENCODE, batch.tensors)["code"],
    )


def _wanted_ids(given: Any, record: IndexRecord, revision: Revision) -> pa.Array:
    column = record.id_column or "match"
    if isinstance(given, Path):
        return ids.read_ids(given, column)
    if not isinstance(given, str):
        if hasattr(given, "columns"):
            raise InputError(f"Give the ids themselves, such as table[{column!r}], not a table.")
        return ids.listed_ids(given if isinstance(given, Iterable) else [given])
    # An id may have a comma in it, or be the name of a file.
    if not revision.unknown(whole := ids.listed_ids([given])):
        return whole
    if is_file(Path(given)):
        return ids.read_ids(Path(given), column)
    return ids.listed_ids(given.split(","))


def _with_segments(
    record: IndexRecord, segments: list[SegmentRecord], **fields: Any
) -> IndexRecord:
    rows = sum(segment.rows for segment in segments)
    return record.model_copy(update={"segments": tuple(segments), "rows": rows, **fields})
