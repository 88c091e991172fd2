"""Choosing anew which rows are anomalies, from the scores and p-values that a model gave."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from ..readers.batch import Batch
from ..schemas.errors import InputError


@dataclass(frozen=True)
class Threshold:
    """A rule for `is_anomaly`. With neither field, the model's own rule stands."""

    false_alarm_rate: float | None = None
    """Flags the rows whose p-value is under this."""
    top: int | None = None
    """Flags this many rows: those with the highest scores, and the earliest of any that tie."""

    def __post_init__(self) -> None:
        rate, top = self.false_alarm_rate, self.top
        if rate is not None and top is not None:
            raise InputError("Give a false-alarm rate or a count of top rows, not both.")
        if rate is not None and not 0 < rate < 1:
            raise InputError(f"The false-alarm rate must lie between 0 and 1, not be {rate}.")
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise InputError(f"The count of top rows must be a whole number over 0, not {top}.")

    def applied(self, outputs: Iterable[Batch]) -> Iterable[Batch]:
        """The outputs of the `score` signature, with `is_anomaly` by this rule."""
        if self.top is not None:
            return _with_top_flagged(outputs, self.top)
        if (rate := self.false_alarm_rate) is not None:
            return (_flagged(batch, batch.tensors["p_value"] < rate) for batch in outputs)
        return outputs


MODELS_OWN = Threshold()


def _flagged(batch: Batch, is_anomaly: np.ndarray) -> Batch:
    return replace(batch, tensors=batch.tensors | {"is_anomaly": is_anomaly})


def _with_top_flagged(outputs: Iterable[Batch], count: int) -> Iterator[Batch]:
    """No row is known to be in the top before the last is scored, so they wait on the disk."""
    highest, batches = np.empty(0, np.float32), 0
    with tempfile.TemporaryFile() as spool:
        for batch in outputs:
            pickle.dump(batch, spool)
            highest = np.sort(np.append(highest, batch.tensors["score"]), kind="stable")[-count:]
            batches += 1
        spool.seek(0)
        lowest = highest.min(initial=np.inf)
        ties_left = np.count_nonzero(highest == lowest)
        for _ in range(batches):
            batch = pickle.load(spool)
            scores = batch.tensors["score"]
            ties = scores == lowest
            yield _flagged(batch, (scores > lowest) | (ties & (ties.cumsum() <= ties_left)))
            ties_left -= np.count_nonzero(ties)
