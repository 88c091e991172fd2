"""Text in the code pages of Windows, and in either Unicode form."""

import unicodedata

import pytest

from support.tables import describe, inspect, scoring_rows, training_rows, write_columns

WORDS = [
    ("cp1250", "Łódź Kraków Gdańsk"),
    ("cp1250", "Plzeň Třebíč Děčín"),
    ("cp1251", "Москва Казань Київ"),
    ("cp1252", "España Málaga Cádiz"),
    ("cp1252", "Århus Ålesund Tromsø"),
    ("cp1252", "µg/m³ ppm ppb"),
    ("cp1252", "£ pound sterling"),
    ("cp1253", "Αθήνα Πάτρα Βόλος"),
    ("cp1255", "ירושלים חיפה אילת"),
    ("cp1256", "القاهرة دبي بغداد"),
    ("cp1257", "Rīga Liepāja Cēsis"),
    ("cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต"),
    ("cp950", "臺北 高雄 臺南"),
]


def write_cities(path, cities, encoding):
    rows = "".join(f"{city},{row * 3.7:.1f}\n" for row, city in enumerate(cities))
    path.write_bytes(f"city,amount\n{rows}".encode(encoding))
    return path


@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_a_code_page_needs_no_option(tmp_path, encoding, words):
    path = write_cities(tmp_path / "t.csv", words.split() * 10, encoding)
    assert training_rows(path).tensors["city"].tolist() == words.split() * 10


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
def test_a_short_file_to_score_has_the_training_files_code_page_or_unicode(tmp_path, encoding):
    cities = ["Łódź", "Kraków", "Gdańsk"] * 10
    dataset = describe(write_cities(tmp_path / "train.csv", cities, "cp1250"))
    path = write_cities(tmp_path / "new.csv", ["Toruń"], encoding)
    assert scoring_rows(path, dataset).tensors["city"].tolist() == ["Toruń"]


def test_unicode_forms_are_one_value_one_label_and_one_split(tmp_path):
    forms = [unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD")]
    amounts = [row // 2 + 0.5 for row in range(80)]
    path = write_columns(tmp_path / "t.csv", city=forms * 40, amount=amounts, kind=forms * 40)
    found = inspect(path, label="kind")
    assert (found.features[0].values, found.labels) == (1, {forms[0]: 80})
    splits = training_rows(path, label="kind").splits
    assert splits[::2].tolist() == splits[1::2].tolist()
