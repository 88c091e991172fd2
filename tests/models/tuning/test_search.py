from dataclasses import dataclass, field, fields

import numpy as np
import pytest

from diabolo.models.baselines import fit_pca
from diabolo.models.rows import Rows
from diabolo.models.tuning import BayesianTuner, TuningTask, changes, with_settings
from diabolo.schemas.errors import DivergedError, InputError
from diabolo.schemas.model_options import ModelOptions
from support.models import curved, numbers, run, squared_error

X = curved(200)
ALL = {"learning_rate", "batch_size", "epochs", "body.hidden", "body.activation"}


def task_for(labels=None, rows=200, **options):
    labels = np.full(200, -1, np.int32) if labels is None else labels
    cut = rows // 5
    training, validation = Rows.of(X[cut:rows], labels[cut:rows]), Rows.of(X[:cut], labels[:cut])
    pca = fit_pca(training, 64)
    return TuningTask(ModelOptions(**options), numbers(4), np.arange(4), training, validation, pca)


@dataclass(frozen=True)
class ByFormula(TuningTask):
    """A real space with a loss that takes no training, so that a test can afford many trials."""

    formula: object = None
    tried: list = field(default_factory=list)

    def loss(self, settings, on_progress):
        self.tried.append(settings)
        return self.formula(settings)


def searched(formula, trials, **options):
    real = task_for(**options)
    task = ByFormula(*(getattr(real, part.name) for part in fields(real)), formula)
    search = BayesianTuner(task, trials)
    search.search()
    return task.tried, changes(search.get_best_hyperparameters()[0])


@pytest.mark.parametrize(
    ("options", "left_alone"),
    [
        ({}, set()),
        ({"epochs": 5, "learning_rate": 0.01}, {"epochs", "learning_rate"}),
        ({"batch_size": 7, "body": {"hidden": "9"}}, {"batch_size", "body.hidden"}),
        ({"body": {"activation": "silu"}}, {"body.activation"}),
        ({"model": "rbm"}, {"body.activation"}),
        ({"model": "linear"}, {"body.hidden", "body.activation"}),
        ({"optimizer": "lbfgs"}, {"learning_rate"}),
    ],
)
def test_what_the_user_or_a_preset_set_is_not_tried(options, left_alone):
    assert {setting.name for setting in task_for(**options).space().space} == ALL - left_alone


def test_a_depth_that_was_set_is_kept():
    [shapes] = [s.values for s in task_for(model="deep").space().space if s.name == "body.hidden"]
    assert {len(shape.split(",")) for shape in shapes} == {3}


def test_settings_join_the_users_own():
    options = ModelOptions(body={"tied": True}, seed=4)
    changed = with_settings(options, {"body.hidden": "8,4", "epochs": 3})
    assert changed == ModelOptions(body={"tied": True, "hidden": "8,4"}, seed=4, epochs=3)
    assert options.body == {"tied": True}


def test_the_untuned_model_goes_first_and_wins_a_tie(capsys):
    tried, chosen = searched(lambda _: 1.0, 4)
    assert tried[0] == chosen == {}
    assert len({str(settings) for settings in tried}) == 4
    assert not capsys.readouterr().out


def test_a_seed_fixes_the_trials():
    first, again, other = (searched(lambda _: 1.0, 3, seed=seed)[0] for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_later_trials_close_in_on_the_best_rate():
    given = {"epochs": 1, "batch_size": 8, "body": {"hidden": "4", "activation": "tanh"}}
    rate = 2 * task_for(**given).space()["learning_rate"]
    _, chosen = searched(lambda s: np.log(s.get("learning_rate", rate / 2) / rate) ** 2, 7, **given)
    assert chosen["learning_rate"] == pytest.approx(rate, rel=0.15)


def test_trials_that_diverge_are_passed_over_unless_all_do():
    def only_untuned(settings):
        if settings:
            raise DivergedError("Too fast.")
        return 1.0

    tried, chosen = searched(only_untuned, 6)
    assert (len(tried), chosen) == (6, {})
    with pytest.raises(DivergedError, match="Too fast"):
        searched(lambda _: only_untuned({"epochs": 1}), 2)


def test_any_other_fault_ends_the_search():
    with pytest.raises(Exception, match="ZeroDivisionError"):
        searched(lambda settings: 1 / (not settings), 3)


def test_a_search_that_could_choose_nothing_is_refused():
    with pytest.raises(InputError, match="nothing to choose"):
        BayesianTuner(task_for(model="linear", epochs=1, batch_size=8, learning_rate=0.1), 2)
    with pytest.raises(InputError, match="needs 10 validation rows"):
        BayesianTuner(task_for(rows=40), 2)


def test_a_trial_scores_the_model_that_its_settings_train():
    model = run(X, code_size=2, epochs=8, learning_rate=0.02).autoencoder
    loss = task_for(code_size=2, epochs=8).loss({"learning_rate": 0.02}, None)
    assert loss == pytest.approx(squared_error(model, X[:40]), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["hash", "detect"])
def test_labels_choose_no_hash_and_no_detector(goal):
    labels = (X[:, 0] > 1).astype(np.int32)
    given, withheld = (task_for(each, goal=goal, epochs=2) for each in (labels, None))
    assert given.loss({}, None) == withheld.loss({}, None)
