"""Where training runs: the kind of device, and this process's place among several workers."""

import os
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError

from .errors import InputError

Device = Literal["auto", "cpu", "gpu", "tpu"]
Precision = Literal["auto", "float32", "mixed"]

EXAMPLE = (
    '{"cluster": {"worker": ["first:2222", "second:2222"]}, "task": {"type": "worker", "index": 0}}'
)


class Task(BaseModel):
    """This process's job and index in the cluster."""

    type: str = "worker"
    index: NonNegativeInt = 0


class Cluster(BaseModel):
    """TensorFlow's `TF_CONFIG`. Without one, this process is alone and is the chief."""

    cluster: dict[str, list[str]] = {}
    task: Task = Task()

    @classmethod
    def of_environment(cls) -> "Cluster":
        """Reads `TF_CONFIG`. Raises `InputError` if it cannot be used."""
        try:
            found = cls.model_validate_json(os.environ.get("TF_CONFIG") or "{}")
        except ValidationError as error:
            first = error.errors()[0]
            raise _unusable(f"{'.'.join(map(str, first['loc'])) or 'it'}: {first['msg']}") from None
        if found.size > 1:
            found._check()
        return found

    @property
    def size(self) -> int:
        """The number of processes that train."""
        return max(sum(map(len, self.cluster.values())), 1)

    @property
    def is_chief(self) -> bool:
        """Whether this process runs the pipeline. The others only take training steps."""
        leading = "chief" if self.cluster.get("chief") else "worker"
        return self.size == 1 or self.task == Task(type=leading, index=0)

    def _check(self) -> None:
        if others := set(self.cluster) - {"chief", "worker"}:
            raise _unusable(f"it has the job {min(others)!r}, and only chief and worker train")
        if len(self.cluster.get("chief", ())) > 1:
            raise _unusable("it has more than one chief")
        if self.task.index >= len(self.cluster.get(self.task.type, ())):
            raise _unusable(f"its cluster has no {self.task.type} {self.task.index}")
        for addresses in self.cluster.values():
            for address in addresses:
                if not address.rpartition(":")[2].isdecimal():
                    raise _unusable(f"the address {address!r} has no port")


def _unusable(cause: str) -> InputError:
    return InputError(f"TF_CONFIG cannot be used ({cause}). Unset it, or write it as {EXAMPLE}.")
