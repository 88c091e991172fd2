"""The steps of one objective, within a plan and a deadline."""

import math
import time

import numpy as np

from ...schemas.errors import DivergedError
from .data.batch_sampler import BatchSampler
from .loop import Objective
from .plan import Plan
from .step_runners import step_runner_for

DIVERGENCE_FACTOR = 1e4
"""A term this many times the loss of a model that knows nothing has diverged, finite or not."""


class TrainingRun:
    """Steps through a plan, shortens it to meet a deadline, and stops it if it diverges."""

    def __init__(
        self,
        objective: Objective,
        plan: Plan,
        feed: BatchSampler,
        seconds: float | None,
        scale: float,
    ) -> None:
        """`scale` is about the loss of a model that knows nothing."""
        self.objective, self.feed = objective, feed
        self.plan = self._full_plan = plan
        self.step_runner = step_runner_for(objective, plan)
        self.step = 0
        self.deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._scale, self._first_terms = scale, None
        self._since: tuple[float, int] | None = None

    @property
    def fraction(self) -> float:
        return min(self.step / self.plan.steps, 1)

    def until(self, fraction: float) -> dict[str, float]:
        """Trains up to this share of the plan, by one step or more. Returns each term's mean."""
        sums, first = np.zeros(len(self.objective.term_names)), self.step
        while self.step == first or self.fraction < fraction:
            wanted = math.ceil(fraction * self.plan.steps) - self.step
            batches = self.feed.take(max(min(wanted, self._steps_per_call()), 1))
            count = len(batches.rows)
            terms = self.step_runner.run(batches, self.plan.rates(self.step, count))
            self._refuse_divergence(terms / count)
            self.step, sums = self.step + count, sums + terms
            self._keep_to_the_deadline()
        means = sums / (self.step - first)
        return dict(zip(self.objective.term_names, means.tolist(), strict=True))

    def _steps_per_call(self) -> int:
        """The first call is one step: it shows the terms' sizes, and holds the compiling.

        Under a deadline calls then grow by doubling, while the pace is not yet known.
        """
        if self._since is None:
            return 1
        known = self.step - self._since[1] + 1 if self.deadline < math.inf else math.inf
        return int(min(self.step_runner.max_steps, known))

    def _keep_to_the_deadline(self) -> None:
        """Shortens the plan, so that the learning rate still reaches zero in time."""
        now = time.monotonic()
        began, first = self._since = self._since or (now, self.step)
        if now >= self.deadline:
            self.plan = self.plan.shortened(self.step)
        elif self.deadline < math.inf and self.step > first:
            left = (self.deadline - now) * (self.step - first) / (now - began)
            self.plan = self._full_plan.shortened(self.step + int(left))

    def _refuse_divergence(self, terms: np.ndarray) -> None:
        if self._first_terms is None:
            self._first_terms = np.abs(terms)
        sound = np.isfinite(terms) & (
            terms <= DIVERGENCE_FACTOR * (self._scale + self._first_terms)
        )
        if not sound.all():
            place = int(sound.argmin())
            raise DivergedError(
                f"Training diverged after step {self.step}: the {self.objective.term_names[place]} "
                f"term reached {terms[place]:.3g}. Set learning_rate below "
                f"{self.plan.learning_rate:.3g}, or lower that term's weight."
            )
