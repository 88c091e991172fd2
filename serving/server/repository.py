"""The models being served, by name, and which version a request means."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grpc import StatusCode

from ...schemas.errors import InputError
from ..errors import ServingError, invalid
from .served_model import Servable, ServedModel
from .settings import Batching, Loading, listed_models


class Repository:
    def __init__(
        self,
        loading: Loading,
        batching: Batching,
        told: Callable[[], Any] = lambda: listed_models({}),
    ) -> None:
        """`told` gives the `ModelServerConfig` that the server's own flags and files make."""
        self._told = told
        self.models: dict[str, ServedModel] = {}
        self._loading = loading
        self._batching = batching
        self._changing = asyncio.Lock()

    def find(self, spec: Any) -> Servable:
        """Submit to it before the next `await`: an idle version may be closed at any of them."""
        if not spec.name:
            raise invalid("ModelSpec has no name specified.")
        model = self.models.get(spec.name)
        available = model.available if model else {}
        if spec.version_label:
            if model is None or spec.version_label not in model.config.version_labels:
                raise invalid(f"Unrecognized servable version label: {spec.version_label}")
            version = model.config.version_labels[spec.version_label]
        elif spec.HasField("version"):
            version = spec.version.value
        elif available:
            version = max(available)
        else:
            raise _not_found(f"Latest({spec.name})")
        if version not in available:
            raise _not_found(f"Specific({spec.name}, {version})")
        return available[version]

    async def configure(self, server_config: Any) -> list[ServingError]:
        """Replaces the whole configuration, and returns why any version failed to load."""
        async with self._changing:
            configs = self._checked(server_config)
            errors = []
            for name, config in configs.items():
                if name not in self.models:
                    self.models[name] = ServedModel(config, self._loading, self._batching)
                self.models[name].config = config
                errors += await self.models[name].refresh()
            for name in self.models.keys() - configs.keys():
                await self.models.pop(name).close()
        return errors

    async def reload(self, server_config: Any) -> list[ServingError]:
        """`configure` for a caller, who may name only folders that the server was told to serve."""
        try:
            told = [config.base_path for config in self._told().model_config_list.config]
        except InputError as error:  # Its message may quote the file.
            message = "The server cannot read its own --model_config_file. Mend that first."
            raise ServingError(StatusCode.FAILED_PRECONDITION, message) from error
        bases = {os.path.realpath(base): base for base in told if os.path.isabs(base)}
        for config in server_config.model_config_list.config:
            config.base_path = _among(bases, config)
        return await self.configure(server_config)

    async def refresh(self) -> list[ServingError]:
        async with self._changing:
            return [error for model in self.models.values() for error in await model.refresh()]

    def _checked(self, server_config: Any) -> dict[str, Any]:
        if not server_config.HasField("model_config_list"):
            raise invalid("The configuration must be a model_config_list.")
        configs = {}
        for config in server_config.model_config_list.config:
            name = config.name
            if not name or name in configs:
                raise invalid(f"Each model needs a name of its own, and {name!r} is not one.")
            if config.model_platform not in ("", "tensorflow"):
                raise invalid(f"The model_platform of {name} must be tensorflow.")
            if not _base_of(config).is_dir():
                raise _no_base(config)
            self._check_labels(config)
            configs[name] = config
        return configs

    def _check_labels(self, config: Any) -> None:
        model = self.models.get(config.name)
        for label, version in config.version_labels.items():
            loaded = model is not None and version in model.available
            if not loaded and not self._loading.allow_labels_for_unavailable:
                raise ServingError(
                    StatusCode.FAILED_PRECONDITION,
                    f"Request to assign label {label} to version {version} of model {config.name}, "
                    "which is not currently available for inference. Load it first, or pass "
                    "--allow_version_labels_for_unavailable_models.",
                )


def _base_of(config: Any) -> Path:
    base = config.base_path
    if not os.path.isabs(base) or "\0" in base:
        raise invalid(f"Expected model {config.name} to have an absolute path; got {base}")
    return Path(base)


def _among(bases: dict[str, str], config: Any) -> str:
    """The base path as the server was told it, since the caller's may hold a link that changes."""
    real = os.path.realpath(_base_of(config))
    if real in bases:
        return bases[real]
    # Of any other place, not even whether it exists is told.
    if os.path.dirname(real) in bases and not os.path.exists(real):
        raise _no_base(config)
    raise ServingError(
        StatusCode.PERMISSION_DENIED,
        f"This server was not told to serve {config.base_path}. A reload may name only the "
        "models' folders in its workspace, its --model_base_path or its --model_config_file.",
    )


def _no_base(config: Any) -> ServingError:
    message = f"Could not find base path {config.base_path} for servable {config.name}"
    return ServingError(StatusCode.NOT_FOUND, message)


def _not_found(request: str) -> ServingError:
    return ServingError(StatusCode.NOT_FOUND, f"Servable not found for request: {request}")
