"""Loads the versions of one model that its policy asks for, and unloads the rest."""

import asyncio
import logging
import time
from pathlib import Path
from typing import Any, Literal, NamedTuple

from grpc import StatusCode

from ...schemas.errors import InputError
from ...schemas.manifest import MANIFEST_FILE
from ...storage.versions import list_versions, read_manifest
from ..errors import DamagedModelError, ServingError
from ..integrity import verify_checksums
from ..limits import max_batch_rows
from ..saved_model import SavedModel
from .batching import BatchScheduler
from .config import ServerConfig

log = logging.getLogger(__name__)


class Servable(NamedTuple):
    """A loaded version, with the scheduler that batches its requests."""

    version: int
    model: SavedModel
    scheduler: BatchScheduler

    async def close(self) -> None:
        """Answers the requests that wait, and then frees the model."""
        await self.scheduler.drain()
        self.model.close()


class Status(NamedTuple):
    """A version's state, with the error if it failed to load."""

    state: Literal["LOADING", "AVAILABLE", "UNLOADING", "END"]
    error: ServingError | None = None


class _Failure(NamedTuple):
    files: set[tuple[Path, int, int]]
    tries: int
    time: float


class VersionManager:
    """The servables of one model, whose `ModelConfig` is `config`.

    It does the jobs of TF Serving's source, loader and manager: it finds the aspired versions in
    the base path, loads them, and unloads the others once a replacement is available.
    """

    def __init__(self, config: Any, server: ServerConfig) -> None:
        self.config = config
        self.available: dict[int, Servable] = {}
        self.statuses: dict[int, Status] = {}
        self._options, self._batching = server.options, server.batching
        self._failures: dict[int, _Failure] = {}

    async def refresh(self) -> list[ServingError]:
        """Brings the servables in line with the base path, and returns any new load failures."""
        base = Path(self.config.base_path)
        if not base.is_dir():
            return []
        found = {number: path for number, path in list_versions(base).items() if number < 2**63}
        aspired = _aspired_versions(found, self.config.model_version_policy)
        errors = [error for item in aspired.items() if (error := await self._load(*item))]
        if not self.config.model_version_policy.HasField("specific"):
            # A restart must not lose what was being served beside a damaged newer version.
            for version in sorted(found.keys() - aspired.keys(), reverse=True):
                if not self.available and (error := await self._load(version, found[version])):
                    errors.append(error)
        # An old version stays until one that is aspired can take its place.
        if not aspired or aspired.keys() & self.available.keys():
            for version in self.available.keys() - aspired.keys():
                await self._unload(version)
        return errors

    async def close(self) -> None:
        """Unloads every version."""
        for version in list(self.available):
            await self._unload(version)

    async def _load(self, version: int, path: Path) -> ServingError | None:
        """Loads the version, unless it is loaded or has just failed. Returns any new failure."""
        replaced = self.available.get(version)
        if (replaced and replaced.model.path == path) or not self._may_try(version, path):
            return None
        self.statuses[version] = Status("LOADING")
        files = _file_stamps(path)
        try:
            model, max_rows = await asyncio.to_thread(self._open, path)
        except ServingError as error:
            self.statuses[version] = Status("END", error)
            count = self._failures[version].tries if version in self._failures else 0
            self._failures[version] = _Failure(files, count + 1, time.monotonic())
            return error
        scheduler = BatchScheduler(self._batching, max_rows)
        self.available[version] = Servable(version, model, scheduler)
        self.statuses[version] = Status("AVAILABLE")
        log.info("Loaded %s, version %d.", self.config.name, version)
        if replaced:
            await replaced.close()
        return None

    def _may_try(self, version: int, path: Path) -> bool:
        """A failed load is tried again after a while, and at once when its files have changed."""
        failure = self._failures.get(version)
        if failure is None or failure.files != _file_stamps(path):
            self._failures.pop(version, None)
            return True
        is_due = time.monotonic() - failure.time >= self._options.load_retry_interval_micros / 1e6
        return is_due and failure.tries <= self._options.max_num_load_retries

    def _open(self, path: Path) -> tuple[SavedModel, int | None]:
        """The loader: verifies, loads and warms up. It also gives the most rows in a batch."""
        verify_checksums(path)
        max_rows, model = _max_batch_rows(path), SavedModel(path)
        try:
            if self._options.enable_model_warmup:
                model.warm_up()
        except ServingError as error:
            model.close()
            raise ServingError(error.code, f"Cannot warm up {path}: {error}") from error
        return model, max_rows

    async def _unload(self, version: int) -> None:
        self.statuses[version] = Status("UNLOADING")
        await self.available.pop(version).close()
        self.statuses[version] = Status("END")
        log.info("Unloaded %s, version %d.", self.config.name, version)


def _max_batch_rows(version: Path) -> int | None:
    """Only this project's models are known to answer each row without regard to the others."""
    if not (version / MANIFEST_FILE).exists():
        return None
    try:
        return max_batch_rows(read_manifest(version).dataset)
    except InputError as error:
        raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot load {version}: {error}") from error


def _aspired_versions(found: dict[int, Path], policy: Any) -> dict[int, Path]:
    if policy.HasField("all"):
        return found
    if policy.HasField("specific"):
        return {
            number: path for number, path in found.items() if number in policy.specific.versions
        }
    return dict(list(found.items())[-(policy.latest.num_versions or 1) :])


def _file_stamps(folder: Path) -> set[tuple[Path, int, int]]:
    try:
        return {(path, (s := path.stat()).st_size, s.st_mtime_ns) for path in folder.rglob("*")}
    except OSError:  # It is being written or removed.
        return set()
