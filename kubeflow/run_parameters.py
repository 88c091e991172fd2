"""The two parameters of a compiled pipeline, `data` and `settings`, and what they cannot change."""

import re
from pathlib import PurePosixPath

from ..schemas.addresses import in_store
from ..schemas.base import Schema
from ..schemas.config import RunConfig, load_config
from ..schemas.config_file import parse_settings
from ..schemas.errors import InputError
from ..storage.workspace import model_base
from .escaping import checked_literal, escaped_json
from .tasks.executor_io import MOUNTS

PREPARE = "Prepare"
"""The task that reads them."""

MAX_SETTINGS_BYTES = 30_000
"""A task gets them, indented, within one argument, and Linux takes none of 128 KiB."""


def run_parameters(config: RunConfig) -> dict[str, str]:
    """`config` as the values of the two parameters."""
    settings = escaped_json(config.model_dump_json(exclude={"data"}, exclude_defaults=True))
    if (size := len(settings.encode())) > MAX_SETTINGS_BYTES:
        raise InputError(
            f"The settings take {size:,} bytes, and Kubeflow can pass {MAX_SETTINGS_BYTES:,}. "
            "Shorten the lists of columns."
        )
    return {"data": checked_literal(config.data), "settings": settings}


def config_from_parameters(data: str, settings: str) -> RunConfig:
    """The inverse of `run_parameters`."""
    given = parse_settings(settings, "The parameter `settings`") or {}
    if not isinstance(given, dict):
        raise InputError('The parameter `settings` takes JSON or YAML, such as {"code_size": 8}.')
    return load_config(None, [], given | {"data": data})


def checked_root(root: str | None) -> str | None:
    """Refuses a pipeline root that is not in an object store. None leaves it to the cluster."""
    if root is not None and not re.match(f"({'|'.join(MOUNTS)})://[^/]", checked_literal(root)):
        raise InputError(
            f"--pipeline-root is {root!r}. Kubeflow keeps artifacts only in an object store: "
            "give minio://, s3:// or gs://, and a bucket."
        )
    return root


class FixedSettings(Schema):
    """The settings that are compiled into the tasks and their pods."""

    beam: tuple[str, ...]
    tuned: bool
    volumes: tuple[str, ...]
    """The paths that they are mounted at."""

    def check(self, config: RunConfig) -> None:
        """Raises `InputError` if a run with `config` needs the pipeline to be compiled again."""
        if config.beam != self.beam:
            raise InputError("`beam` is built into the pipeline. Compile it again to change that.")
        if bool(config.tune) != self.tuned:
            raise InputError(
                f"The pipeline was compiled with{'' if self.tuned else 'out'} a Tuner. "
                "Compile it again to switch `tune` on or off."
            )
        base = str(model_base(config))
        if not (in_store(base) or any(map(PurePosixPath(base).is_relative_to, self.volumes))):
            raise InputError(
                f"{base} is on no volume, so a model pushed there would vanish with its pod. "
                "Push to an object store, or compile again with --volume."
            )
