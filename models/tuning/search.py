"""KerasTuner's Bayesian search, with the untuned model as its first trial."""

import logging
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

from keras_tuner import Objective, errors
from keras_tuner.engine.base_tuner import BaseTuner
from keras_tuner.oracles import BayesianOptimizationOracle

from ...schemas.errors import DiaboloError, InputError
from ..training import Progress
from .space import changes
from .task import TuningTask

MIN_VALIDATION_ROWS = 10

log = logging.getLogger(__name__)


class UntunedFirst(BayesianOptimizationOracle):
    """Proposes the default settings first, so that the search always includes them."""

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if not self.trials:
            untuned = {setting.name: setting.default for setting in self.get_space().space}
            return {"status": "RUNNING", "values": untuned}
        proposal = super().populate_space(trial_id)
        for name, value in (proposal["values"] or {}).items():
            if isinstance(value, float):  # Short enough to type into `--set`.
                proposal["values"][name] = float(f"{value:.3g}")
        return proposal


class BayesianTuner(BaseTuner):
    """Each trial goes through `train`, not `Model.fit`, and keeps no weights."""

    def __init__(
        self,
        task: TuningTask,
        trials: int,
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        if task.validation.count < MIN_VALIDATION_ROWS:
            raise InputError(
                f"--tune needs {MIN_VALIDATION_ROWS} validation rows to choose by, and this "
                f"data has {task.validation.count}. Leave it out, or bring more rows."
            )
        space = task.space()
        if not space.space:
            raise InputError(
                "--tune has nothing to choose: every setting that it tries is given. Leave out "
                "--tune, or one of learning_rate, batch_size and epochs."
            )
        oracle = UntunedFirst(
            Objective("validation", "min"),
            max_trials=trials,
            hyperparameters=space,
            seed=task.options.seed + 1,  # KerasTuner takes 0 for no seed.
            max_consecutive_failed_trials=trials + 1,
        )
        oracle.verbose = 0
        self._scratch = TemporaryDirectory()
        super().__init__(oracle, directory=self._scratch.name)
        self._task, self._trials, self._on_progress = task, trials, on_progress
        self._failures: list[DiaboloError] = []

    def run_trial(self, trial: Any, *fit_args: Any, **fit_kwargs: Any) -> float:
        number, settings = int(trial.trial_id), changes(trial.hyperparameters)

        def report_progress(progress: Progress) -> None:
            share = (number + progress.fraction) / self._trials
            self._on_progress(progress._replace(fraction=share))

        log.info("Trial %d changes %s.", number, settings or "nothing")
        try:
            return self._task.loss(settings, report_progress)
        except DiaboloError as error:
            log.warning("Trial %d failed. %s", number, error)
            self._failures.append(error)
            raise errors.FailedTrialError(str(error)) from error
        except Exception as error:
            # KerasTuner would pass over any other fault in silence.
            raise errors.FatalError(f"{type(error).__name__}: {error}") from error

    def on_search_end(self) -> None:
        self._scratch.cleanup()
        if len(self._failures) == len(self.oracle.trials):
            raise self._failures[0]

    # TFX asks for both summaries, and KerasTuner's own would print to standard output.

    def search_space_summary(self, extended: bool = False) -> None:
        log.info("Searching %s.", self.oracle.get_space().space)

    def results_summary(self, num_trials: int = 10) -> None:
        for trial in self.oracle.get_best_trials(num_trials):
            log.info("Trial %d scored %s.", int(trial.trial_id), trial.score)
