"""Where an index lies, and how it is opened while writers may be at work.

    WORKSPACE/indexes/NAME/<build>/
        index.json                    lists the segments; replacing it commits a change
        serving/NAME/VERSION/         a copy of the model
        rows-<random>/                a segment, with a `removed-<count>.npy` once it loses rows

`diabolo index` makes a new build, which appears whole by a rename. In format 1 the build's own
folder is its only segment.
"""

import fcntl
import os
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....schemas.addresses import checked_name
from ....schemas.errors import InputError
from ....storage.versions import list_versions
from ....storage.workspace import Workspace
from ...local import LocalVersion
from ..record import IndexRecord, SegmentRecord
from .rows import Rows
from .segment import Segment

RECORD_FILE = "index.json"
MODEL_FOLDER = "serving"

_DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError, IndexError, RuntimeError)


class NoIndexError(InputError):
    """The model has no index."""


class Snapshot(NamedTuple):
    """An index as it was at one moment. It stays usable whatever is written later."""

    folder: Path
    record: IndexRecord
    model: LocalVersion
    rows: Rows

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that name a row. The record of format 1 does not list them."""
        return self.record.keys if self.record.has_digests else tuple(self.rows.segments[0].keys)


def index_base(workspace: str | Path, name: str) -> Path:
    """The folder that holds the builds of a model's index."""
    return Workspace(Path(workspace)).indexes / checked_name(name)


def has_index(base: Path) -> bool:
    """Whether there is a build, sound or not."""
    return bool(list_versions(base))


def read_index(base: Path, earlier: Snapshot | None = None) -> Snapshot:
    """The index as it is now. What has not changed is shared with `earlier`.

    Raises:
        InputError: There is no index, or it is damaged or of a later format.
    """
    while True:
        state = folder, text = _newest(base)
        try:
            snapshot = _open(folder, IndexRecord.parse(text), earlier)
        except _DAMAGE as error:
            if _newest(base) != state:  # A writer deleted what was being opened.
                continue
            cause = str(error).rstrip(".")
            raise InputError(
                f"Cannot open the index in {folder}: {cause}. Make it again with `diabolo index`."
            ) from error
        if snapshot is earlier or _newest(base) == state:
            return snapshot
        earlier = snapshot


def model_copy(folder: Path, record: IndexRecord) -> Path:
    """Where a build keeps its model."""
    return folder / MODEL_FOLDER / checked_name(record.name) / str(record.version)


def removed_file(folder: Path, segment: SegmentRecord) -> Path:
    """Lists the places of a segment's removed rows."""
    return folder / segment.name / f"removed-{segment.removed}.npy"


def is_in_use(folder: Path) -> bool:
    """Whether any process has this build open, and so may yet load its model."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # Some network file systems cannot lock a folder.
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def _newest(base: Path) -> tuple[Path, bytes]:
    """The newest build, and the text of its record."""
    builds = list(list_versions(base).values())
    if not builds:
        raise NoIndexError(
            f"The workspace {base.parent.parent} has no index named {base.name!r}. "
            "Make one with `diabolo index DATA`."
        )
    try:
        return builds[-1], (builds[-1] / RECORD_FILE).read_bytes()
    except OSError:
        return builds[-1], b""


def _open(folder: Path, record: IndexRecord, earlier: Snapshot | None) -> Snapshot:
    if earlier and (earlier.folder, earlier.record.digest) == (folder, record.digest):
        if earlier.record == record:
            return earlier
        model, known = earlier.model, {segment.name: segment for segment in earlier.rows.segments}
    else:
        model, known = _open_model(folder, record), {}
    listed = record.segments
    if not record.has_digests:
        listed = (SegmentRecord(name="", first=0, stored=record.rows),)
    segments = [known.get(own.name) or Segment(folder / own.name, own) for own in listed]
    removed = [
        np.load(removed_file(folder, own)) if own.removed else np.empty(0, np.int64)
        for own in listed
    ]
    rows = Rows(segments, removed, record.bits)
    if rows.stored - sum(map(len, removed)) != record.rows:
        raise ValueError("its files differ in their count of rows")
    for segment in segments:
        if record.has_digests and segment.digests is None:
            raise ValueError(f"{segment.name}/digests.npy is missing")
        if segment.codes is None and not hash_is_code(model):
            raise ValueError(f"{segment.name}/codes.npy is missing")
    return Snapshot(folder, record, model, rows)


def hash_is_code(model: LocalVersion) -> bool:
    """Whether the model's code is binary, so that an index need not store it."""
    summary = model.manifest.model
    return "binary" in summary.form.split() and summary.code_size == summary.bits


def _open_model(folder: Path, record: IndexRecord) -> LocalVersion:
    """The model loads only when it is first used, so a shared lock keeps its files until then."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        model = LocalVersion(model_copy(folder, record))
    except BaseException:
        os.close(descriptor)
        raise
    weakref.finalize(model, os.close, descriptor)
    if model.manifest.digest != record.digest:
        raise ValueError("its model is not the one that made its hashes")
    return model
