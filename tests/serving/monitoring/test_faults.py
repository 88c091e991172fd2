"""Each kind of fault makes one event, at the right time and with the right reason."""

import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from diabolo.serving import DriftWarning, WarmUpWarning
from support.series import DAY, SCALES, fleet, rows_from

SETTLE = 60


def only_event(model, table, **options):
    events = model.events(table, **options)
    assert len(events) == 1, events
    return events.iloc[0]


def test_a_normal_week_has_no_event(model, later):
    assert model.events(later).empty


def test_false_events_keep_near_the_rate_that_is_asked_for(model):
    table = fleet(140, first_day=21)
    rates = [len(model.events(table, false_events=rate)) / len(table) * 1e4 for rate in (1, 30)]
    assert rates[0] <= 2
    assert 3 <= rates[1] <= 40


@pytest.mark.parametrize("host", SCALES)
def test_a_spike_is_found_at_each_entitys_own_scale(model, later, host):
    [row] = rows_from(later, host, "2024-01-23 03:00")
    later.loc[row, "cpu"] += 8 * SCALES[host]
    event = only_event(model, later)
    assert (event.host, event.start, event.reason_1) == (host, later.time[row], "cpu")
    assert event.end - event.start <= pd.Timedelta("45min")
    answer = model.score(later).loc[row]
    assert answer.actual_1 == later.cpu[row]
    assert answer.expected_1 == answer.expected_cpu == pytest.approx(20 * SCALES[host], rel=0.1)


def test_a_fault_does_not_hide_its_repetitions(model):
    table = fleet(30, first_day=21)
    rows = table.index[table.host == "web"][10::DAY]
    table.loc[rows, "cpu"] += 15
    assert model.score(table).is_anomaly[rows].all()


def test_faults_on_either_side_of_a_silence_are_events_of_their_own(model, later):
    rows = rows_from(later, "web", "2024-01-23", 200)
    later.loc[rows[[0, -1]], "cpu"] += 20
    events = model.events(later.drop(rows[5:-5]))
    assert (events.note == "silent").tolist() == [False, True, False]


def test_an_entity_that_takes_to_sending_less_often_is_silent_only_at_first(model):
    table = fleet(14, first_day=21, scales={"web": 1.0})[::8]
    assert np.flatnonzero(model.score(table).note == "silent").tolist() == [1, 2, 3]


def test_one_wild_time_does_not_make_the_other_entities_silent(model, later):
    later.loc[rows_from(later, "web", "2024-01-25"), "time"] = pd.Timestamp("2042-01-25")
    assert set(model.events(later).host) == {"web"}


def test_a_counter_is_watched_by_its_rate(model):
    table = fleet(21, first_day=21, scales={"new": 1.0})
    rises = np.random.default_rng(0).poisson(100, len(table))
    rises[1800:1810] = 20
    table["cpu"] = rises.cumsum() - np.where(table.index < 1600, 0, rises[:1600].sum())
    with pytest.warns(WarmUpWarning):
        event = only_event(model, table)
    assert (event.start, event.reason_1) == (table.time[1800], "cpu")


@pytest.mark.parametrize(
    "when", ["2024-01-24 01:00", "2024-01-27 11:00"], ids=["night", "Saturday"]
)
def test_working_hours_values_at_another_time_are_an_anomaly(model, later, when):
    rows = rows_from(later, "web", when, 12)
    later.loc[rows, "cpu"] += 10
    assert model.score(later).is_anomaly[rows].all()
    assert only_event(model, later).end - later.time[rows[-1]] <= pd.Timedelta("1h")


@pytest.mark.parametrize(("settle", "points"), [(None, SETTLE), ("2d", 2 * DAY), (16, 16)])
def test_a_level_that_changes_for_good_is_one_event_of_the_stated_length(
    model, later, settle, points
):
    rows = rows_from(later, "web", "2024-01-23 20:00", 10_000)
    later.loc[rows, ["cpu", "load"]] += [8, 2.4]
    event = only_event(model, later, settle=settle)
    assert event.start == later.time[rows[0]]
    assert 0.85 * points <= (event.end - event.start) / pd.Timedelta("15min") <= 1.3 * points


def test_the_alarm_holds_until_the_level_has_settled_and_a_spike_is_found_after_it(model, later):
    rows = rows_from(later, "web", "2024-01-23 20:00", 10_000)
    later.loc[rows, ["cpu", "load"]] += [8, 2.4]
    later.loc[rows[300], "cpu"] -= 8
    flagged = np.flatnonzero(model.score(later).is_anomaly[rows])
    assert flagged[:52].tolist() == list(range(52))
    assert flagged[flagged > 1.3 * SETTLE].min() == 300


def test_noise_that_grows_for_good_becomes_normal(model):
    table = fleet(21, first_day=21)
    rows = rows_from(table, "web", "2024-01-23", 10_000)
    table.loc[rows, "cpu"] += np.random.default_rng(0).normal(0, 10, len(rows))
    with pytest.warns(DriftWarning, match="'cpu': its threshold has grown .* times for 'web'"):
        is_anomaly = model.score(table).is_anomaly[rows]
    assert is_anomaly[:SETTLE].mean() > 0.8
    assert is_anomaly[500:].mean() < 0.01


def test_a_sensor_that_leaves_the_others_is_found_within_its_own_range(model, later):
    rows = rows_from(later, "web", "2024-01-25", 8)
    later.loc[rows, "load"] += 0.35
    assert only_event(model, later).note == "out of step"


@pytest.mark.parametrize(("value", "note"), [(20.0, "stuck"), (np.nan, "empty")])
def test_a_dead_sensor_is_an_alert(model, later, value, note):
    later["load"] = later.load.mask(
        later.index.isin(rows_from(later, "web", "2024-01-27", 40)), value / 4
    )
    answers = model.score(later).loc[rows_from(later, "web", "2024-01-27", 40)[12:]]
    assert answers.is_anomaly.all()
    assert note in set(answers.note)
    assert (answers.reason_1[answers.note == note] == "load").all()
    assert len(model.events(later)) == 1


def test_an_infinity_is_an_anomaly_and_leaves_no_trace(model, later):
    [row] = rows_from(later, "web", "2024-01-25")
    later.loc[row, "cpu"] = np.inf
    assert only_event(model, later).peak == later.time[row]
    assert np.isfinite(model.score(later).score).all()


@pytest.mark.parametrize("count", [20, 10_000], ids=["for a while", "to the end"])
def test_a_silent_entity_is_an_event_from_its_last_point(model, later, count):
    event = only_event(model, later.drop(rows_from(later, "edge", "2024-01-25 12:00", count)))
    assert (event.host, event.note) == ("edge", "silent")
    assert event.start == pd.Timestamp("2024-01-25 11:45")
    assert event.end == min(
        pd.Timestamp("2024-01-25 12:00") + count * pd.Timedelta("15min"), later.time.max()
    )


def test_the_hours_that_daylight_saving_skips_and_repeats_raise_nothing(model):
    for first_day in (88, 298):
        table = fleet(4, first_day)
        is_changed = (table.time.dt.dayofweek == 6) & (table.time.dt.hour == 2)
        again = fleet(4, first_day, seed=1)[is_changed].set_axis([is_changed[::-1].idxmax()] * 12)
        spring, autumn = table[~is_changed], pd.concat([table, again]).sort_index(kind="stable")
        assert model.events(spring if first_day < 200 else autumn).empty


def test_a_new_entity_is_scored_after_its_warm_up(model):
    warm_up = model.manifest.monitoring.warm_up
    table = fleet(21, first_day=21, scales={"new": 70.0})
    table.loc[[100, warm_up + 200], "cpu"] += 9 * 70
    with pytest.warns(WarmUpWarning, match="1,344 points of 'new' were not judged"):
        answers = model.score(table)
    assert warm_up == 14 * DAY
    assert (answers.note == "warming up").tolist() == [row < warm_up for row in table.index]
    assert answers.index[answers.is_anomaly].min() == warm_up + 200
    assert answers.is_anomaly.sum() <= 4


def test_no_answer_depends_on_later_rows_or_on_the_time_since_the_start(model, later):
    answers = model.score(later)
    np.testing.assert_allclose(model.score(later[:700]).score, answers.score[:700], atol=1e-4)
    a_year_on = later.assign(time=later.time + pd.Timedelta(weeks=50))
    np.testing.assert_allclose(model.score(a_year_on).score, answers.score, atol=1e-4)


def test_unsorted_rows_get_the_same_answers_in_their_own_order(model, later):
    shuffled = later.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(model.score(shuffled), model.score(later).loc[shuffled.index])


def test_the_model_itself_refuses_a_window_that_is_too_short(model):
    one_point = {"x": np.ones((1, 1, 2), np.float32), "length": np.array([1])}
    with pytest.raises(InputError, match="a shorter window cannot be scored"):
        model.with_version(lambda version: version.predict("score", one_point))
