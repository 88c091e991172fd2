"""What the user asks for the pods: resources, volumes, secrets and placement."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple

from ..schemas.base import Flag
from ..schemas.errors import InputError
from .escaping import checked_literal, checked_object_name

ACCELERATORS = {"gpu": "nvidia.com/gpu", "tpu": "google.com/tpu"}
"""Kubernetes' resource names, by device."""
_NODE_FLAG = Flag("LABEL=VALUE", "--node", collect=lambda texts: pairs(texts, "--node"))


class Mount(NamedTuple):
    """A volume claim or a secret, and the path at which a pod sees it."""

    name: str
    path: str


class SecretVariable(NamedTuple):
    """An environment variable that holds one of a secret's keys."""

    variable: str
    secret: str
    key: str


@dataclass(frozen=True)
class Resources:
    """What a pod asks of its node. Each field is an option, with its docstring as the help."""

    cpu: Annotated[float | None, Flag("CORES")] = None
    """Processor cores."""
    memory: Annotated[float | None, Flag("GB")] = None
    """Memory, in GB."""
    gpus: Annotated[int, Flag(min=1)] = 0
    """GPUs for each pod that trains."""
    tpus: Annotated[int, Flag(min=1)] = 0
    """TPU chips, on one host."""
    accelerator: Annotated[str | None, Flag("KIND")] = None
    """The platform's name for those GPUs or TPUs."""
    nodes: Annotated[dict[str, str], _NODE_FLAG] = field(default_factory=dict)
    """Run only on nodes that have this label."""

    def __post_init__(self) -> None:
        for name in ("cpu", "memory"):
            if (amount := getattr(self, name)) is not None and not 0 < amount < math.inf:
                raise InputError(f"--{name} is {amount}. Give an amount above 0.")
        if self.gpus and self.tpus:
            raise InputError("Training uses one kind of device. Give --gpus or --tpus, not both.")

    @property
    def device(self) -> str | None:
        return "gpu" if self.gpus else "tpu" if self.tpus else None

    @property
    def count(self) -> int:
        """The number of accelerators."""
        return self.gpus or self.tpus

    @property
    def resource_name(self) -> str:
        """The accelerator's name as a Kubernetes resource."""
        name = self.accelerator or ACCELERATORS[self.device or "gpu"]
        if not re.fullmatch(r"[a-z0-9.-]+/[\w.-]+", name):
            raise InputError(
                f"--accelerator is {name!r}. Kubernetes takes a resource's name, such as "
                "nvidia.com/gpu. Choose a model of GPU with --node, or add --vertex."
            )
        return name

    @property
    def tolerations(self) -> list[dict[str, str]]:
        """Nodes with accelerators commonly turn away the pods that do not name them."""
        if not self.device:
            return []
        return [{"key": self.resource_name, "operator": "Exists", "effect": "NoSchedule"}]


@dataclass(frozen=True)
class PodAccess:
    """How a pod reaches the data and the served models."""

    volumes: tuple[Mount, ...] = ()
    secret_files: tuple[Mount, ...] = ()
    secret_variables: tuple[SecretVariable, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Kubeflow names each volume after its claim or secret.
        mounts = [*self.volumes, *self.secret_files]
        for text, count in Counter(text for mount in mounts for text in mount).items():
            if count > 1:
                raise InputError(f"{text!r} is in two mounts. Give each its own name and path.")

    @classmethod
    def parse(
        cls, volumes: Sequence[str] = (), secrets: Sequence[str] = (), env: Sequence[str] = ()
    ) -> "PodAccess":
        """Takes the texts of `--volume`, `--secret` and `--env`."""
        files = [text for text in secrets if ":/" in text]
        return cls(
            volumes=tuple(_mount(text, "--volume") for text in volumes),
            secret_files=tuple(_mount(text, "--secret") for text in files),
            secret_variables=tuple(v for s in secrets if s not in files for v in _variables(s)),
            variables=pairs(env, "--env"),
        )

    def volume_of(self, path: str) -> Mount | None:
        """The innermost volume that holds `path`, if any."""
        holding = [
            mount for mount in self.volumes if PurePosixPath(path).is_relative_to(mount.path)
        ]
        return max(holding, key=lambda mount: len(mount.path), default=None)


def pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    """Parses the NAME=VALUE texts of an option."""
    for text in texts:
        if not re.match(r"[A-Za-z_][\w./-]*=", checked_literal(text), re.ASCII):
            raise InputError(f"{option} takes NAME=VALUE, but got {text!r}.")
    return {name: value for name, _, value in (text.partition("=") for text in texts)}


def _mount(text: str, option: str) -> Mount:
    name, _, path = checked_literal(text).partition(":")
    if not re.fullmatch("/[^:]+", path):
        raise InputError(f"{option} takes NAME:/PATH, such as data:/mnt/data, but got {text!r}.")
    return Mount(checked_object_name(name, f"a mount in {option}"), str(PurePosixPath(path)))


def _variables(text: str) -> list[SecretVariable]:
    secret, _, keys = text.partition(":")
    found = [re.fullmatch(r"([A-Za-z_]\w*)(?:=([\w.-]+))?", k, re.ASCII) for k in keys.split(",")]
    if None in found:
        raise InputError(
            f"--secret takes NAME:KEY,KEY or NAME:VARIABLE=KEY or NAME:/PATH, but got {text!r}."
        )
    checked_object_name(secret, "a secret")
    return [SecretVariable(pair[1], secret, pair[2] or pair[1]) for pair in found if pair]
