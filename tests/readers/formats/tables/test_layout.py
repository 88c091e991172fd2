"""Tables as people and programs lay them out."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.schemas.errors import InputError
from support.tables import (
    csv_text,
    describe,
    inspect,
    kinds,
    means,
    means_of,
    readings,
    scoring_rows,
    training_rows,
    write_columns,
)

TABLE = readings()
HEADER, ROWS = list(TABLE), TABLE.to_numpy().tolist()
TAB = "\t"

ABOVE = [
    [],
    [["Wells"], []],
    [["Source", "Survey of wells", ""], ["", "", ""], ["Updated", "2020-01-31", ""], [""] * 3],
    [["Survey", "Wells", "All regions"], []],
    [["Survey", "17", "2020"]],
    [["lat", "lon", "height"], ["52.5", "13.4", "38"], []],
    [["", "Measured", ""]],
    [[f"Setting {n}", n] for n in range(70)],
    [["# Exported by a logger"], ["# Columns", " as below"], ["#"]],
    [[f"% remark {n}"] for n in range(300)],
]
UNITS = [
    [["", "-", "-"]],
    [],
    [["", "m", "l/s"]],
    [["name", "[m]", "[l/s]"]],
    [["", "Metres", "Litres"]],
]
BELOW = [
    [],
    [[], ["Source: the survey"]],
    [["Figures for the last month are provisional", "", ""]],
    [["Total", 1, 2], [], ["* estimated"], ["Note: rounded", " as usual"]],
    [["# end"]],
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(path)
    return path


def assert_is_the_table(path, **options):
    found = inspect(path, **options)
    assert (found.rows, means(found)) == (60, means_of(TABLE))


@settings(max_examples=70)
@given(
    st.sampled_from(ABOVE),
    st.sampled_from(UNITS),
    st.sampled_from([[], [["# paused"]], [HEADER]]),
    st.sampled_from(BELOW),
    st.sampled_from([",", ";", "\t", "::", "||", "~|~", "~"]),
)
def test_whatever_surrounds_the_rows(tmp_path_factory, above, units, amid, below, separator):
    rows = [*above, HEADER, *units, *ROWS[:20], *amid, *ROWS[20:], *below]
    path = tmp_path_factory.getbasetemp() / "surrounded.csv"
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    assert_is_the_table(path)
    assert len(scoring_rows(path, describe(path))) == 60


@pytest.mark.parametrize(
    ("above", "units", "below"),
    list(zip(ABOVE[1:9], (UNITS * 2)[:8], (BELOW * 2)[:8], strict=True)),
)
def test_whatever_surrounds_them_on_a_sheet(tmp_path, above, units, below):
    rows = [*above, HEADER, *units, *ROWS, *below]
    assert_is_the_table(workbook(tmp_path / "t.xlsx", wells=rows))


def test_years_under_titles_are_headings(tmp_path):
    years = list(map(str, range(2001, 2006)))
    rows = [[f"P{n}", *np.random.default_rng(n).lognormal(8, 1, 5).round(1)] for n in range(40)]
    top = [["Source", "Yearbook", *[""] * 4], [""] * 6, ["Place", *years]]
    (tmp_path / "t.csv").write_text(csv_text([*top, *rows]))
    found = inspect(tmp_path / "t.csv")
    assert (found.rows, list(kinds(found))) == (40, years)


def test_headings_of_several_levels(tmp_path):
    table = TABLE[["depth", "flow"]].set_axis(pd.date_range("2024-01-01", periods=60, name="day"))
    table.columns = pd.MultiIndex.from_product([table.columns, ["W1"]], names=["what", "well"])
    table.to_csv(tmp_path / "t.csv")
    found = inspect(tmp_path / "t.csv")
    assert (found.rows, list(kinds(found))) == (60, ["day", "depth", "flow"])


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_a_header_that_numpy_made_a_comment(tmp_path, separator):
    table = TABLE[["depth", "flow"]]
    top = f"Wells, as measured.\n{separator.join(table)}"
    np.savetxt(tmp_path / "t.txt", table, "%.2f", separator, header=top)
    assert means(inspect(tmp_path / "t.txt")) == means_of(table)


def test_cells_that_start_as_comments_do_are_data(tmp_path):
    colours = ["#ff0000", "#00ff00"] * 30
    path = write_columns(tmp_path / "t.csv", **{"# of colour": colours, "depth": TABLE["depth"]})
    assert training_rows(path).tensors["of_colour"].tolist() == colours
    path.write_text(csv_text(zip(colours, TABLE["depth"], strict=True)))
    assert inspect(path).rows == 60


@pytest.mark.parametrize("row", [["north", "oops", 1], ["north", "oops", "oops"]])
def test_an_invalid_cell_in_the_first_row_is_no_unit(tmp_path, row):
    (tmp_path / "t.csv").write_text(csv_text([HEADER, row, *ROWS]))
    with pytest.raises(InputError, match="'oops' in column 'depth', row 1"):
        inspect(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_string(index=False),
        TABLE.replace("north", "far north").to_string(index=False),
        "site depth flow\n" + "".join(f"{s}  {d}{TAB * len(s)}{f} \n" for s, d, f in ROWS),
        "site:depth:flow\n" + "".join(f"{s}:{d}:{f}\n" for s, d, f in ROWS),
        "| site | depth | flow |\n|---|---|---|\n"
        + "".join(f"| {s} | {d} | {f} |\n" for s, d, f in ROWS),
        " site | depth | flow\n---+---+---\n"
        + "".join(f" {s} | {d} | {f}\n" for s, d, f in ROWS)
        + "(60 rows)\n",
    ],
    ids=["aligned", "with spaces", "loose tabs", "colons", "Markdown", "psql"],
)
def test_printed_tables(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    assert_is_the_table(tmp_path / "t.txt")


def test_a_long_separator_without_a_header(tmp_path):
    (tmp_path / "t.dat").write_text("".join(f"{d}::{s}: a, b::{f}\n" for s, d, f in ROWS))
    assert list(kinds(describe(tmp_path / "t.dat")).values()) == ["number", "category", "number"]


@pytest.mark.parametrize("cell", ["a|b", "a;b", "x::y", "a~b", "5%", "a:b", "a::b::c::d::e"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_mark_within_every_cell_of_a_column_separates_nothing(tmp_path, cell, separator):
    TABLE.assign(site=cell).to_csv(tmp_path / "t.csv", index=False, sep=separator)
    assert list(kinds(describe(tmp_path / "t.csv"))) == HEADER


def test_spaces_between_codes_and_numbers(tmp_path):
    lines = (f"A{n % 3} B{n % 4} {n * 7 % 30} C{n % 2}\n" for n in range(60))
    (tmp_path / "t.data").write_text("".join(lines))
    assert list(kinds(describe(tmp_path / "t.data")).values()).count("category") == 3


def test_rare_words_in_the_first_row_are_no_units(tmp_path):
    path = write_columns(
        tmp_path / "t.csv", site=TABLE["site"], year=["K", "1", "2", "3", "4"] * 12
    )
    assert inspect(path).rows == 60


@pytest.mark.parametrize("first", ["#", "% wet", "# of wells"])
def test_a_heading_may_start_as_a_comment_does(tmp_path, first):
    TABLE[["depth", "site"]].rename(columns={"depth": first}).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert list(kinds(describe(tmp_path / "t.csv"))) == [first, "site"]


def test_many_comments_with_windows_line_ends(tmp_path):
    for mark in "#%":
        rows = [*[[f"{mark} {mark} a remark "]] * 500, HEADER, *ROWS]
        (tmp_path / "t.csv").write_bytes(csv_text(rows, newline="\r\n").encode())
        assert_is_the_table(tmp_path / "t.csv")


def ragged(has_note):
    rows = ([*row, "dry"] if has_note(n) else row for n, row in enumerate(ROWS * 5))
    return csv_text([[*HEADER, "note"], *rows], ";")


@pytest.mark.parametrize("has_note", [lambda n: n < 15, lambda n: n % 3, lambda n: n < 290])
def test_empty_last_cells_may_be_left_off(tmp_path, has_note):
    (tmp_path / "t.csv").write_text(ragged(has_note).rstrip())
    found = inspect(tmp_path / "t.csv")
    assert means(found) == means_of(TABLE) | {"note": "category"}
    assert found.features[3].missing == sum(not has_note(n) for n in range(300))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ragged(lambda n: n < 15) + "north;1", "Line 302 .* cut short"),
        (ragged(lambda n: True) + "north;1;2", "Line 302 .* cut short"),
        (ragged(lambda n: n != 99), "Line 101 .* has 3 cells"),
    ],
    ids=["cut among short rows", "cut among full rows", "a lone short row"],
)
def test_damage_is_still_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        inspect(tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_the_start_row_is_kept_for_files_that_have_it(tmp_path, name):
    rows = [[], ["kind", "low", "high"], *[["a", 1, 2]] * 250, HEADER, *ROWS]
    path = tmp_path / name
    workbook(path, wells=rows) if name == "t.xlsx" else path.write_text(csv_text(rows))
    assert_is_the_table(path, start_row=253)
    pd.concat([TABLE] * 5).to_csv(tmp_path / "plain.csv", index=False)
    dataset = describe(path, start_row=253)
    assert [len(scoring_rows(p, dataset)) for p in (path, tmp_path / "plain.csv")] == [60, 300]


def test_a_sheet_by_name_or_number(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Other=[["a", "b"], *[[1, 2]] * 200], Wells=[HEADER, *ROWS])
    assert_is_the_table(path, sheet="wells")
    assert_is_the_table(path, sheet=2)
    assert len(scoring_rows(path, describe(path, sheet="Wells"))) == 60
    with pytest.raises(InputError, match=r"no sheet 'Wels'. Did you mean 'Wells'"):
        inspect(path, sheet="Wels")


@pytest.mark.parametrize(
    "spelling",
    [
        "[31/Jan/2024:14:05:09 +0100]",
        "Wed Jan 31 13:05:09 2024",
        "Wed Jan 31 08:05:09 EST 2024",
        "Wed Jan 31 13:05:09 +0000 2024",
        "Wed, 31 Jan 2024 13:05:09 GMT",
        "Wed Jan 31 2024 14:05:09 GMT+0100 (Central European Standard Time)",
        "2024-01-31 13:05:09,000",
        "2024-01-31 14:05:09.000 +0100 CET",
        "2024-01-31T14:05:09+01:00[Europe/Paris]",
        "2024-01-31 14:05:09 CET",
        "20240131T130509Z",
        "20240131_130509",
        "2024-01-31_13-05-09",
        "2024:01:31 13:05:09",
        "31JAN2024:13:05:09",
        "31-JAN-24 01.05.09.000000 PM",
        "January 31, 2024 at 1:05:09\u202fPM",
        "2024年1月31日 13:05:09",
        "/Date(1706706309000)/",
    ],
)
def test_the_dates_of_logs_and_programs(tmp_path, spelling):
    path = write_columns(tmp_path / "t.csv", seen=[spelling] * 60, depth=TABLE["depth"])
    assert set(training_rows(path).tensors["seen"]) == {1_706_706_309}
