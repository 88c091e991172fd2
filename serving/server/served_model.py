"""One name's versions: loading the ones that its policy asks for, and retiring the rest."""

import asyncio
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from grpc import StatusCode

from ...schemas.errors import InputError
from ...schemas.manifest import MANIFEST_FILE
from ...storage.versions import read_manifest
from ...storage.workspace import versions
from ..errors import DamagedModelError, ServingError
from ..integrity import verify_checksums
from ..limits import rows_at_once
from ..saved_model import SavedModel
from .batching import Batcher
from .settings import Batching, Loading

log = logging.getLogger(__name__)


class Servable(NamedTuple):
    version: int
    model: SavedModel
    batcher: Batcher


class Status(NamedTuple):
    state: Literal["LOADING", "AVAILABLE", "UNLOADING", "END"]
    error: ServingError | None = None


@dataclass
class _Failure:
    files: set[tuple[Path, int, int]]
    count: int
    when: float


class ServedModel:
    def __init__(self, config: Any, loading: Loading, batching: Batching) -> None:
        self.config = config
        self.available: dict[int, Servable] = {}
        self.statuses: dict[int, Status] = {}
        self._loading = loading
        self._batching = batching
        self._failures: dict[int, _Failure] = {}

    async def refresh(self) -> list[ServingError]:
        """Follows the folders, and returns why any version failed to load just now."""
        base = Path(self.config.base_path)
        if not base.is_dir():
            return []
        found = {number: path for number, path in versions(base).items() if number < 2**63}
        wanted = _chosen(found, self.config.model_version_policy)
        errors = [error for item in wanted.items() if (error := await self._offer(*item))]
        if not self.config.model_version_policy.HasField("specific"):
            # A restart must not lose what was being served beside a damaged newer version.
            for version in sorted(found.keys() - wanted.keys(), reverse=True):
                if not self.available and (error := await self._offer(version, found[version])):
                    errors.append(error)
        # An old version stays until one that is wanted can take its place.
        if not wanted or wanted.keys() & self.available.keys():
            for version in self.available.keys() - wanted.keys():
                await self._unload(version)
        return errors

    async def close(self) -> None:
        for version in list(self.available):
            await self._unload(version)

    async def _offer(self, version: int, path: Path) -> ServingError | None:
        """Loads the version unless it is loaded, or has failed too lately. Gives any failure."""
        loaded = version in self.available and self.available[version].model.path == path
        if not loaded and self._is_due(version, path):
            try:
                await self._load(version, path)
            except ServingError as error:
                return error
        return None

    def _is_due(self, version: int, path: Path) -> bool:
        """A failed load is tried again after a while, and at once when its files have changed."""
        failure = self._failures.get(version)
        if failure is None or failure.files != _files(path):
            self._failures.pop(version, None)
            return True
        waited = time.monotonic() - failure.when
        return failure.count <= self._loading.retries and waited >= self._loading.retry_seconds

    async def _load(self, version: int, path: Path) -> None:
        self.statuses[version] = Status("LOADING")
        files = _files(path)
        try:
            await asyncio.to_thread(verify_checksums, path)
            rows = _rows_at_once(path)
            model = await asyncio.to_thread(self._open, path)
        except ServingError as error:
            self.statuses[version] = Status("END", error)
            count = self._failures[version].count if version in self._failures else 0
            self._failures[version] = _Failure(files, count + 1, time.monotonic())
            raise
        replaced = self.available.get(version)
        self.available[version] = Servable(version, model, Batcher(self._batching, rows))
        self.statuses[version] = Status("AVAILABLE")
        log.info("Loaded %s, version %d.", self.config.name, version)
        if replaced:
            await _retire(replaced)

    def _open(self, path: Path) -> SavedModel:
        model = SavedModel(path)
        try:
            if self._loading.warm_up:
                model.warm_up()
        except ServingError as error:
            model.close()
            raise ServingError(error.code, f"Cannot warm up {path}: {error}") from error
        return model

    async def _unload(self, version: int) -> None:
        self.statuses[version] = Status("UNLOADING")
        await _retire(self.available.pop(version))
        self.statuses[version] = Status("END")
        log.info("Unloaded %s, version %d.", self.config.name, version)


def _rows_at_once(version: Path) -> int | None:
    """Only this project's models are known to answer each row without regard to the others."""
    if not (version / MANIFEST_FILE).exists():
        return None
    try:
        return rows_at_once(read_manifest(version).dataset)
    except InputError as error:
        raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot load {version}: {error}") from error


async def _retire(servable: Servable) -> None:
    await servable.batcher.drain()
    servable.model.close()


def _chosen(found: dict[int, Path], policy: Any) -> dict[int, Path]:
    if policy.HasField("all"):
        return found
    if policy.HasField("specific"):
        return {
            number: path for number, path in found.items() if number in policy.specific.versions
        }
    return dict(list(found.items())[-(policy.latest.num_versions or 1) :])


def _files(folder: Path) -> set[tuple[Path, int, int]]:
    try:
        return {(path, (s := path.stat()).st_size, s.st_mtime_ns) for path in folder.rglob("*")}
    except OSError:  # It is being written or removed.
        return set()
