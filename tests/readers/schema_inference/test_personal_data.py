"""Columns that name people or devices are no inputs."""

import uuid

import pandas as pd
import pytest

from support.tables import describe, kinds, write_columns

SIZES = [n * 37 % 101 / 4 for n in range(120)]
CARDS = ["4111111111111111", "5555555555554444", "378282246310005", "6011111111111117"]


def table(folder, name, values):
    cells = [values[n % len(values)] for n in range(len(SIZES))]
    return write_columns(folder / "t.csv", size=SIZES, **{name: cells})


@pytest.mark.parametrize(
    ("name", "values", "what"),
    [
        ("a", ["ann@example.org", "bo.b+x@mail.example.com", "unknown"], "e-mail"),
        ("a", ["Ann Lee <ann@example.org>"], "e-mail"),
        ("a", ["ann@example.org; bo@example.org", "cy@example.org, di@example.org"], "e-mail"),
        ("a", ["192.0.2.1", "192.0.2.17:443", "2001:db8::1"], "IP"),
        ("a", ["192.168.100.200", "192.168.100.201"], "IP"),
        ("a", ["00:00:5e:00:53:01", "00-00-5E-00-53-02"], "MAC"),
        ("a", [str(uuid.UUID(int=n << 70)) for n in range(3)], "UUID"),
        ("a", CARDS, "card"),
        ("a", ["**** **** **** 1111", "4111 1111 1111 1111"], "card"),
        ("a", ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432"], "bank"),
        ("a", ["000-12-3456", "000-65-4321"], "social"),
        ("a", ["+1 202 555 0101", "(202) 555-0102", "202-555-0103", "020 7946 0018"], "phone"),
        ("a", ["+12025550101", "+442079460018"], "phone"),
        ("mobileNumber", ["2025550101", "2025550102"], "phone"),
        ("account_no", ["12345678", "87654321"], "accounts"),
        ("a", ["https://example.org/users/ann", "https://example.org/@bob"], "profiles"),
        ("Shipping Address", ["12 Elm Road", "Lindenweg 3, Bonn"], "street"),
        ("customer_name", ["Ann Lee", "José O'Neil-Smith"], "names"),
        ("Name", ["Ann Lee", "Lee, Bob"], "names"),
    ],
)
def test_it_is_skipped_and_no_value_is_kept(tmp_path, name, values, what):
    dataset = describe(table(tmp_path, name, values))
    assert list(kinds(dataset)) == ["size"]
    assert what in dataset.skipped[0].why
    assert not any(value in dataset.model_dump_json() for value in values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("contact", ["telephone", "cellular"]),
        ("email", ["yes", "no"]),
        ("mobile", ["12345678.25", "22345678.5"]),
        ("Street", ["Paved", "Gravel"]),
        ("word_freq_address", ["0.5", "0.25"]),
        ("app_version", ["1.2.3.4", "1.2.4.0"]),
        ("product_name", ["Blue Widget", "Red Widget"]),
        ("name", ["setosa", "virginica"]),
        ("customer", ["Small Business", "Home Office"]),
        ("page", ["https://example.org/cart", "https://example.org/help"]),
        ("bytes", [str(4111111111111111 + n) for n in range(40)]),
        ("change", ["+1234567.125", "+7654321.250"]),
        ("when", ["2024-01-31", "2024-02-01"]),
    ],
)
def test_ordinary_columns_stay(tmp_path, name, values):
    assert name in kinds(describe(table(tmp_path, name, values)))


def test_typed_numbers_are_known_too(tmp_path):
    phones = [2025550101, 2025550102, None] * 40
    pd.DataFrame({"size": SIZES, "phone": phones}).to_parquet(tmp_path / "t.parquet")
    assert list(kinds(describe(tmp_path / "t.parquet"))) == ["size"]


def test_an_option_keeps_the_column(tmp_path):
    path = table(tmp_path, "a", ["ann@example.org", "bob@example.org"])
    assert kinds(describe(path, categories="a"))["a"] == "category"
