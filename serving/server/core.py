"""The models being served, by name, and the servable that a request's `ModelSpec` means."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import asyncio
import os
from pathlib import Path
from typing import Any

from grpc import StatusCode
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2

from ...schemas.errors import InputError
from ...storage.workspace import Workspace
from ..errors import ServingError, invalid_argument
from .config import ServerConfig
from .manager import Servable, VersionManager
from .searches import IndexServer, input_errors_as_invalid

SIGNATURES_FIELD = "signature_def"


class ServerCore:
    """What the gRPC and REST APIs share. Its methods take and give TF Serving's messages."""

    def __init__(self, config: ServerConfig) -> None:
        self.models: dict[str, VersionManager] = {}
        self._config = config
        self._lock = asyncio.Lock()
        self._indexes: dict[Path, IndexServer] = {}

    def find(self, spec: Any) -> Servable:
        """The spec's servable. Submit to it before the next `await`, at which it may be closed."""
        if not spec.name:
            raise invalid_argument("ModelSpec has no name specified.")
        model = self.models.get(spec.name)
        available = model.available if model else {}
        if spec.version_label:
            if model is None or spec.version_label not in model.config.version_labels:
                raise invalid_argument(f"Unrecognized servable version label: {spec.version_label}")
            version = model.config.version_labels[spec.version_label]
        elif spec.HasField("version"):
            version = spec.version.value
        elif available:
            version = max(available)
        else:
            raise _not_found(f"Servable not found for request: Latest({spec.name})")
        if version not in available:
            raise _not_found(f"Servable not found for request: Specific({spec.name}, {version})")
        return available[version]

    def has_signature(self, spec: Any) -> bool:
        """Whether any loaded version of the spec's model has the signature that it names."""
        servables = self.models[spec.name].available.values() if spec.name in self.models else ()
        return any(spec.signature_name in servable.model.signatures for servable in servables)

    def index(self, name: str) -> IndexServer:
        """The index of the served model `name`, in the workspace that holds the model."""
        if not self._config.options.enable_search:
            raise ServingError(StatusCode.PERMISSION_DENIED, "This server has search turned off.")
        if name not in self.models:
            raise _not_found(f"The server has no model named {name!r}.")
        base = Path(self.models[name].config.base_path)
        if base not in self._indexes:
            with input_errors_as_invalid():
                workspace = Workspace(base.parent.parent)
            if workspace.serving != base.parent:
                raise _not_found("The model is not served from a workspace, so it has no index.")
            self._indexes[base] = IndexServer(workspace.indexes / base.name)
        return self._indexes[base]

    def model_metadata(self, spec: Any) -> Any:
        """The `GetModelMetadataResponse` with the signatures of the spec's servable."""
        servable = self.find(spec)
        response = get_model_metadata_pb2.GetModelMetadataResponse()
        response.model_spec.name = spec.name
        response.model_spec.version.value = servable.version
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=servable.model.signatures)
        response.metadata[SIGNATURES_FIELD].Pack(signatures)
        return response

    def model_status(self, spec: Any) -> Any:
        """The state of each version that was ever aspired, newest first. A label is ignored."""
        if not spec.name:
            raise invalid_argument("Missing ModelSpec")
        statuses = self.models[spec.name].statuses if spec.name in self.models else {}
        numbers, missing = set(statuses), "any versions"
        if spec.HasField("version"):
            numbers, missing = numbers & {spec.version.value}, f"version {spec.version.value}"
        if not numbers:
            raise _not_found(f"Could not find {missing} of model {spec.name}")
        response = get_model_status_pb2.GetModelStatusResponse()
        for version in sorted(numbers, reverse=True):
            state, error = statuses[version]
            entry = response.model_version_status.add(version=version, state=state)
            entry.status.error_code = error.code.value[0] if error else 0
            entry.status.error_message = error.message if error else ""
        return response

    async def configure(self, server_config: Any) -> list[ServingError]:
        """Replaces the whole configuration, and returns why any version failed to load."""
        async with self._lock:
            configs = self._checked(server_config)
            errors = []
            for name, config in configs.items():
                if name not in self.models:
                    self.models[name] = VersionManager(config, self._config)
                self.models[name].config = config
                errors += await self.models[name].refresh()
            for name in self.models.keys() - configs.keys():
                await self.models.pop(name).close()
            for base in self._indexes.keys() - set(map(_base_path, configs.values())):
                del self._indexes[base]
        return errors

    async def reload(self, server_config: Any) -> list[ServingError]:
        """`configure` for a remote caller, who may name only the server's own base paths."""
        try:
            allowed = [
                config.base_path for config in self._config.read_models().model_config_list.config
            ]
        except InputError as error:  # Its message may quote the file.
            message = "The server cannot read its own --model_config_file. Mend that first."
            raise ServingError(StatusCode.FAILED_PRECONDITION, message) from error
        bases = {os.path.realpath(base): base for base in allowed if os.path.isabs(base)}
        for config in server_config.model_config_list.config:
            config.base_path = _allowed_base(bases, config)
        return await self.configure(server_config)

    async def refresh(self) -> list[ServingError]:
        """Looks for new versions of each model, and returns why any failed to load."""
        async with self._lock:
            return [error for model in self.models.values() for error in await model.refresh()]

    def _checked(self, server_config: Any) -> dict[str, Any]:
        if not server_config.HasField("model_config_list"):
            raise invalid_argument("The configuration must be a model_config_list.")
        configs = {}
        for config in server_config.model_config_list.config:
            name = config.name
            if not name or name in configs:
                raise invalid_argument(
                    f"Each model needs a name of its own, and {name!r} is not one."
                )
            if config.model_platform not in ("", "tensorflow"):
                raise invalid_argument(f"The model_platform of {name} must be tensorflow.")
            if not _base_path(config).is_dir():
                raise _no_base(config)
            if not self._config.options.allow_version_labels_for_unavailable_models:
                self._check_labels(config)
            configs[name] = config
        return configs

    def _check_labels(self, config: Any) -> None:
        model = self.models.get(config.name)
        for label, version in config.version_labels.items():
            if model is None or version not in model.available:
                raise ServingError(
                    StatusCode.FAILED_PRECONDITION,
                    f"Request to assign label {label} to version {version} of model {config.name}, "
                    "which is not currently available for inference. Load it first, or pass "
                    "--allow_version_labels_for_unavailable_models.",
                )


def _base_path(config: Any) -> Path:
    base = config.base_path
    if not os.path.isabs(base) or "\0" in base:
        raise invalid_argument(f"Expected model {config.name} to have an absolute path; got {base}")
    return Path(base)


def _allowed_base(bases: dict[str, str], config: Any) -> str:
    """The server's own spelling of the base path, since the caller's may hold a changing link."""
    real = os.path.realpath(_base_path(config))
    if real in bases:
        return bases[real]
    # The caller must not learn whether any other path exists.
    if os.path.dirname(real) in bases and not os.path.exists(real):
        raise _no_base(config)
    raise ServingError(
        StatusCode.PERMISSION_DENIED,
        f"This server was not told to serve {config.base_path}. A reload may name only the "
        "models' folders in its workspace, its --model_base_path or its --model_config_file.",
    )


def _no_base(config: Any) -> ServingError:
    return _not_found(f"Could not find base path {config.base_path} for servable {config.name}")


def _not_found(message: str) -> ServingError:
    return ServingError(StatusCode.NOT_FOUND, message)
