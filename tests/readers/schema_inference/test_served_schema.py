"""New data under a served name keeps that version's signature and reading rules."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.support import kinds
from diabolo import readers
from diabolo.schemas.errors import InputError
from support.tables import options, orders, scoring_rows


@pytest.fixture
def read(tmp_path):
    """Describes a table, as the successor of `served` if that is given."""

    def described(table, served=None, **settings):
        table.to_csv(tmp_path / "t.csv", index=False)
        given = options(tmp_path / "t.csv", **settings)
        try:
            plain = readers.describe(given)
            plain = plain.model_copy(update={"named": readers.named_columns(given, plain)})
        except InputError:
            plain = None
        if served is None:
            return plain
        kept = readers.describe_as(served, given, plain)
        return kept and kept[1]

    return described


def surface(rows=300, seed=0):
    return kinds.surface(rows, np.random.default_rng(seed))


def test_like_data_is_read_as_it_would_be_anyway(read):
    served, new = read(orders(300), label="kind"), orders(400, seed=1)
    assert read(new, served, label="kind") == read(new, label="kind")


def test_roles_and_sentinels_need_not_be_repeated(read):
    served = read(orders(300), label="kind", id="order_id", ignore="rate", missing="-200")
    new = read(orders(400, seed=1), served)
    assert (new.label, new.reading.id, new.missing) == ("kind", "order_id", ("-200",))
    assert new.features == served.features


def test_an_option_wins_over_a_served_rule(read):
    served = read(surface().assign(other="x"), label="kind", ignore="other", missing="-200")
    new = read(surface(seed=1).assign(other="x"), served, label="other", missing="-9")
    assert (new.label, new.missing, new.features) == ("other", ("-9",), served.features)


def test_a_label_that_the_new_data_lacks_is_done_without(read):
    served = read(surface(), label="kind")
    new = read(surface(seed=1).drop(columns="kind"), served)
    assert (new.label, new.features) == (None, served.features)


@pytest.mark.parametrize(("before", "after"), [(0.0004, 0.04), (0.04, 0.0004)])
def test_a_number_keeps_its_type(read, before, after):
    table = surface()
    served, new = (table.assign(lat=(48.8566 + w * table.c0).round(7)) for w in (before, after))
    served = read(served)
    assert read(new).tensors["lat"].dtype != served.tensors["lat"].dtype
    assert read(new, served).tensors == served.tensors


def test_a_category_that_now_looks_like_a_number_stays_one(read):
    served = read(surface().assign(rooms=["1", "2", "3+"] * 100))
    assert read(surface(seed=1).assign(rooms=[1, 2] * 150), served).features == served.features


def test_the_order_and_case_of_columns_change_nothing(read):
    served = read(surface())
    new = read(surface(seed=1).iloc[:, ::-1].rename(columns=str.upper), served)
    assert (new.features, new.reading.columns) == (served.features, served.reading.columns)


def test_the_served_date_order_settles_an_ambiguity(read):
    days = pd.to_datetime("2024-01-01") + pd.to_timedelta(np.arange(300) * 7 % 28, "D")
    table = surface().assign(day=days.strftime("%d/%m/%Y"))
    early = table[days.day <= 12]
    assert read(early) is None
    assert read(early, read(table)).reading.spelling("day").style == "day-first"


def test_an_input_that_is_now_left_out_is_accepted_and_ignored(read, tmp_path):
    table = surface().assign(contact=[f"user{n % 20}@example.org" for n in range(300)])
    by_an_old_default = read(table, categories="contact").model_copy(update={"named": ()})
    new = read(table, by_an_old_default)
    assert new.tensors.keys() == by_an_old_default.tensors.keys()
    assert [feature.name for feature in new.features if feature.ignored] == ["contact"]

    without = table.drop(columns="contact")
    assert read(without, new).features == new.features
    assert set(scoring_rows(tmp_path / "t.csv", new).tensors["contact"]) == {""}


def test_a_column_that_the_user_asked_for_is_not_left_out(read):
    table = surface().assign(contact=[f"user{n % 20}@example.org" for n in range(300)])
    served = read(table, categories="contact")
    assert read(table, read(table, served)).features == served.features


def test_an_input_that_is_empty_throughout_is_not_done_without(read):
    assert read(surface(seed=1).assign(c3=np.nan), read(surface())) is None


def test_a_category_stays_one_in_a_week_with_few_rows(read):
    shops = [f"shop {letter * 2}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    served = read(surface(260).assign(shop=shops * 10))
    assert read(surface(26).assign(shop=shops), served).features == served.features


def test_a_clock_that_was_a_number_is_ignored_and_is_no_drift(read):
    table = surface(600).assign(timestamp=1_700_000_000 + 3600 * np.arange(600))
    new = read(table, read(table, numbers="timestamp").model_copy(update={"named": ()}))
    assert [feature.name for feature in new.features if feature.ignored] == ["timestamp"]
    assert "running clock" in new.skipped[0].why
    assert not new.split.in_time


def test_a_column_that_was_skipped_stays_out(read):
    served = read(surface().assign(note=np.nan))
    assert read(surface(seed=1).assign(note=["a", "b"] * 150), served).features == served.features


def test_windows_are_kept(read):
    served = read(surface(600).drop(columns="kind"), window=8, stride=2)
    new = read(surface(700).drop(columns="kind").iloc[:, ::-1], served)
    assert (new.features, new.reading.stride) == (served.features, 2)


def test_rows_that_were_split_by_time_still_are(read):
    served = read(kinds.drifting(np.random.default_rng(0))[0])
    assert read(kinds.table(np.random.default_rng(0).normal(size=(500, 10))), served).split.in_time


def test_other_features_inherit_nothing(read):
    served = read(surface())
    assert read(surface().assign(extra=np.arange(300) % 7), served) is None
    assert read(surface().drop(columns="c0"), served) is None


def test_a_code_keeps_the_spelling_that_clients_send(read, tmp_path):
    served = read(surface().assign(flag=[True, False] * 150))
    new = read(surface(seed=1).assign(flag=[1, 0] * 150), served)
    assert set(scoring_rows(tmp_path / "t.csv", new).tensors["flag"]) == {"True", "False"}
