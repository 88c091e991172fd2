"""What `--tune` tried, and what it chose."""

from ..base import Schema

Values = dict[str, int | float | str]
"""By the names that `--set` takes, such as `body.hidden`."""


class Trial(Schema):
    number: int
    """Counted from 0, which is the untuned model."""
    settings: Values
    validation: float
    """The gate's measure on the validation rows. Lower is better."""


class Tuning(Schema):
    chosen: Values
    """What the best trial changed. It is empty if the untuned model was the best."""
    trials: tuple[Trial, ...]
    """The best first. One that diverged or collapsed is left out."""

    def outcome(self, higher_is_better: bool = False) -> str:
        """With `higher_is_better`, the figures shown are one minus the trials' losses."""

        def figure(trial: Trial) -> str:
            return f"{1 - trial.validation if higher_is_better else trial.validation:.4g}"

        best, count = self.trials[0], f"the best of {len(self.trials)}"
        if not self.chosen:
            return f"the untuned model was {count}, at {figure(best)} on the validation rows"
        changes = ", ".join(f"{name}={value}" for name, value in self.chosen.items())
        untuned = "".join(f"; untuned {figure(t)}" for t in self.trials if t.number == 0)
        return f"{changes} was {count}, at {figure(best)} on the validation rows{untuned}"
