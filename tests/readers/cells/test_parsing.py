from datetime import datetime, time, timezone

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diabolo.readers.cells import dates, numbers, parsing
from diabolo.readers.frame import Frame
from diabolo.schemas.errors import InputError
from diabolo.schemas.reading import ColumnFormat

NAN = float("nan")


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("1,234", 1234, 1.234),
        ("1.234", 1.234, 1234),
        ("0.234", 0.234, NAN),
        ("1,234.5", 1234.5, NAN),
        ("1.234,5", NAN, 1234.5),
        ("1\u00a0234,5", NAN, 1234.5),
        ("12,34,567.5", 1234567.5, NAN),
        ("12,5 %", NAN, 0.125),
        ("-$3.50", -3.5, NAN),
        ("3,50 €", NAN, 3.5),
        ("(4)", -4, -4),
        ("\u22127", -7, -7),
        ("+.5e1", 5, NAN),
        ("1,2,3", NAN, NAN),
        ("3-4", NAN, NAN),
    ],
)
def test_numbers(text, with_point, with_comma):
    found = numbers.parse_numbers(pa.array([text]))
    np.testing.assert_array_equal([found["."][0], found[","][0]], [with_point, with_comma])


@given(
    moment=st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1)),
    spelling=st.sampled_from(
        [
            ("%Y-%m-%d %H:%M:%S", "day-first"),
            ("%Y-%m-%dT%H:%M:%SZ", "month-first"),
            ("%d/%m/%Y %H.%M.%S", "day-first"),
            ("%m/%d/%Y %I:%M:%S %p", "month-first"),
            ("%a, %d %b %Y %H:%M:%S GMT", "month-first"),
            ("%B %d, %Y %H:%M:%S", "day-first"),
        ]
    ),
)
def test_dates_agree_with_the_standard_library(moment, spelling):
    moment = moment.replace(microsecond=0, tzinfo=timezone.utc)
    text = pa.array([moment.strftime(spelling[0])])
    assert dates.parse_dates(text)[spelling[1]][0] == moment.timestamp()


def test_offsets_months_and_days_that_do_not_exist():
    text = pa.array(["1970-01-01T02:00:00.5+01:30", "1970-02", "2023-02-29", "31/04/2024"])
    np.testing.assert_array_equal(
        dates.parse_dates(text)["day-first"], [1800.5, 31 * 86400, NAN, NAN]
    )


@pytest.mark.parametrize("kind", [pa.time32("s"), pa.time32("ms"), pa.time64("ns")])
def test_arrows_own_times(kind):
    assert dates.temporal_seconds(pa.array([time(1, 0, 5)], kind)).tolist() == [3605]


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        (["01:00+05:30", "02:00 +0530"], "+05:30"),
        (["01:00+01:00", "02:00+02:00"], "UTC"),
        (["01:00Z", "02:00+00:00"], "UTC"),
        (["01:00+01:00", "02:00"], None),
    ],
)
def test_the_zone_that_dates_share(times, zone):
    assert dates.written_zone([f"2024-01-31 {time}" for time in times]) == zone


def parse(cells, **spelling):
    return parsing.parse_column(
        Frame({"a": pa.array(cells)}), "a", ColumnFormat(**spelling), ()
    ).tolist()


def test_a_files_own_cells_settle_its_style_and_otherwise_the_training_data_does():
    assert parse(["1.234", "2"], style=",") == [1234, 2]
    assert parse(["1.234", "2.5"], style=",") == [1.234, 2.5]
    assert parse(["02/01/1970"], form="date", style="day-first") == [86400]
    with pytest.raises(InputError, match="day or its month first"):
        parse(["02/01/1970"], form="date", style=None)


@given(st.lists(st.text("0123456789.,-+eE %$/:()TZ\u00a0jan", max_size=12) | st.none(), min_size=1))
def test_any_cells_are_read_or_refused_by_name(cells):
    for form in parsing.STYLES:
        try:
            assert len(parse(cells, form=form)) == len(cells)
        except InputError as error:
            assert "column 'a', row" in str(error)
