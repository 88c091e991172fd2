"""Fits a run's settings to a cluster, where a pod's own disk vanishes with it."""

from dataclasses import replace
from pathlib import Path

from ..compat.beam_options import parse_beam_options
from ..schemas.addresses import DEFAULT_WORKSPACE, in_store
from ..schemas.config import RunConfig
from ..schemas.errors import InputError
from ..storage.locations import location
from ..storage.workspace import Workspace
from .escaping import checked_literal
from .pods import Mount, PodAccess, Resources

DEFAULT_CLAIM = "diabolo-workspace"


def fit_to_cluster(config: RunConfig, access: PodAccess) -> tuple[RunConfig, PodAccess]:
    """Makes paths absolute, and mounts a volume if versions would be pushed to none."""
    parse_beam_options(config.beam)
    _, access = base_path_and_access(config.workspace, config.push_to, config.name, access)
    paths = {key: getattr(config, key) for key in ("data", "test", "push_to")}
    changes = {key: _absolute(path) for key, path in paths.items() if path}
    workspace = _absolute(config.workspace)
    if not access.volume_of(workspace):
        # Nothing in it must last then, and the image's working folder is sure to be writable.
        workspace = DEFAULT_WORKSPACE
    return config.model_copy(update={**changes, "workspace": Path(workspace)}), access


def base_path_and_access(
    workspace: Path, push_to: str | None, name: str, access: PodAccess
) -> tuple[Path, PodAccess]:
    """The model's base path, and `access` with the default claim if no store or volume holds it."""
    folder = _absolute(push_to or workspace)
    base = Workspace(Path(_absolute(workspace)), push_to).model_base(name)
    if not (in_store(base) or access.volume_of(str(base))):
        access = replace(access, volumes=(*access.volumes, Mount(DEFAULT_CLAIM, folder)))
    return base, access


def _absolute(where: str | Path) -> str:
    if "://" in str(where) and not in_store(where):
        raise InputError(f"Cannot reach {where}. Give a path, or an s3:// or gs:// address.")
    return checked_literal(str(where) if in_store(where) else str(location(where)))


def with_device(config: RunConfig, resources: Resources) -> tuple[RunConfig, Resources]:
    """Makes `--device` and `--gpus` or `--tpus` imply each other, so that no accelerator idles."""
    if resources.device is None and config.device in ("gpu", "tpu"):
        resources = replace(resources, **{f"{config.device}s": 1})
    if resources.device is None:
        if resources.accelerator:
            raise InputError("--accelerator names a kind. Say how many with --gpus or --tpus.")
        return config, resources
    if config.device not in ("auto", resources.device):
        raise InputError(
            f"The device is {config.device}, but --{resources.device}s is given. Leave one out."
        )
    return config.model_copy(update={"device": resources.device}), resources


def unreachable_inputs(config: RunConfig, access: PodAccess) -> list[str]:
    """The inputs that a pod can find only if its image holds them."""
    paths = [path for path in (config.data, config.test) if path]
    return [path for path in paths if not (in_store(path) or access.volume_of(path))]
