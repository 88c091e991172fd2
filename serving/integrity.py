"""Checksums, which tell whether a version's files have changed since it was pushed."""

import hashlib
import json
from pathlib import Path

from grpc import StatusCode

from ..schemas.errors import InputError
from ..schemas.manifest import MANIFEST_FILE, Manifest
from ..schemas.results.units import UNITS_FILE, Units
from ..schemas.results.verdict import PUSH_FILE
from ..storage.locations import downloaded, store_errors_explained
from ..storage.versions import read_manifest
from .errors import DamagedModelError, ServingError

CHECKSUMS_FILE = "assets.extra/checksums.json"


def write_checksums(folder: Path) -> None:
    """Lists the SHA-256 of each file but the record of the push, which a rollback leaves out."""
    names = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    covered = sorted(names - {CHECKSUMS_FILE, PUSH_FILE})
    checksums = {name: _checksum(folder / name) for name in covered}
    (folder / CHECKSUMS_FILE).write_text(json.dumps(checksums, indent=2))


def verify_checksums(folder: Path) -> None:
    """Refuses a version on this machine whose files have changed. One without checksums passes."""
    if fault := _mismatch(folder):
        raise DamagedModelError(
            StatusCode.DATA_LOSS,
            f"The model in {folder} is damaged: {fault}. Restore it from a copy, or use another.",
        )


def is_intact_copy(version: Path, digest: str) -> bool:
    """Whether the version is undamaged and is the model with that digest."""
    return not find_damage(version) and read_manifest(version).digest == digest


def find_damage(version: Path) -> str | None:
    """Says what is wrong with a version, here or in an object store, or gives None."""
    with store_errors_explained(version), downloaded(version) as folder:
        if fault := _mismatch(folder):
            return fault
        try:
            Manifest.parse((folder / MANIFEST_FILE).read_bytes())
            return None if (folder / CHECKSUMS_FILE).exists() else _load_and_warm_up(folder)
        except FileNotFoundError as error:
            return f"{Path(error.filename).relative_to(folder)} is missing"
        except ServingError as error:
            return str(error).rstrip(".")
        except InputError:  # A later format is not damage.
            raise
        except (OSError, ValueError, KeyError, TypeError):
            return "its files in assets.extra cannot be read"


def _mismatch(folder: Path) -> str | None:
    name = CHECKSUMS_FILE
    try:
        if not (folder / name).exists():
            return None
        for name, checksum in dict(json.loads((folder / CHECKSUMS_FILE).read_bytes())).items():
            if _checksum(folder / name) != checksum:
                return f"{name} no longer matches its checksum in {CHECKSUMS_FILE}"
    except FileNotFoundError:
        return f"{name} is missing, though {CHECKSUMS_FILE} lists it"
    except (OSError, ValueError, TypeError):
        return f"{name} cannot be read"
    return None


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _load_and_warm_up(folder: Path) -> None:
    """The slow check, for a version that has no checksums. It imports TensorFlow."""
    from .saved_model import SavedModel

    Units.model_validate_json((folder / UNITS_FILE).read_bytes())
    with SavedModel(folder) as model:
        model.warm_up()
