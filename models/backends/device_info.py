"""The devices that a backend found, and how a batch is shared among them."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Devices:
    kind: str = "cpu"
    mixed: bool = False
    """Whether the layers multiply in bfloat16."""
    strategy: Any = None
    """TensorFlow's, where a step does not simply run on the default device."""
    broadcast: Any = None
    """The chief's `Broadcast` to the other workers, if there are any."""

    @property
    def replicas(self) -> int:
        return 1 if self.strategy is None else self.strategy.num_replicas_in_sync

    @property
    def is_accelerator(self) -> bool:
        return self.kind != "cpu"

    def batch_size(self, wanted: int, rowwise: bool) -> int:
        """The rows of a step, on all replicas together.

        They divide a batch among them, unless a term looks across it, at its mean or its pairs.
        Then each one takes a whole batch, so that the term means what it does on one device.
        """
        return wanted + -wanted % self.replicas if rowwise else wanted * self.replicas


ONE_CPU = Devices()
