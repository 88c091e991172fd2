"""Public data sets, against the figures that their publishers give."""

import json
from collections import Counter

import pytest

from diabolo.readers import sharding
from diabolo.readers.frame import ReadHints
from support.tables import inspect

KDD = {"label": "column_41", "ignore": "column_42"}
VOWELS = {"label": "speaker", "sequence": "sequence_id"}


@pytest.mark.parametrize(
    ("path", "settings", "rows", "kinds", "missing", "commonest_label"),
    [
        ("tables/adult.data.gz", {"label": "column_14"}, 32_561, (6, 8), 4262, 24_720),
        ("tables/penguins-raw.csv", {"label": "Species"}, 344, (7, 6, "text"), 336, 152),
        ("tables/AirQualityUCI.csv", {"missing": "-200"}, 9357, (14, 0), 16_701, None),
        ("tables/bank-additional.csv", {"label": "y"}, 4119, (10, 10), 0, 4119 - 451),
        ("tables/KDDTrain+_20Percent.txt.gz", KDD, 25_192, (38, 3), 0, 13_449),
        ("tables/KDDTest+.txt.gz", KDD, 22_544, (38, 3), 0, 9711),
        ("tables/arrhythmia.data", {"label": "column_279"}, 452, (279, 0), 408, 245),
        ("tables/Data_Cortex_Nuclear.csv.gz", {"label": "class"}, 1080, (77, 3), 1396, 150),
        ("sequences/ecg5000.csv.gz", {"label": "label"}, 5000, (140, 0), 0, 2919),
        ("sequences/japanese_vowels.csv.gz", VOWELS, 640, (0, 0, "sequence"), 0, 118),
        ("text/reuters_r8.jsonl.gz", {"label": "label"}, 7674, (0, 0, "text"), 0, 3923),
        ("images/cifar10", {}, 500, (0, 0, "image"), 0, 50),
        ("mnist", {}, 70_000, (0, 0, "image"), 0, 7877),
        ("adbench/letter.npz", {}, 1600, (32, 0), 0, 1500),
    ],
)
def test_each_set(shared_data, path, settings, rows, kinds, missing, commonest_label):
    found = inspect(shared_data / path, **settings)
    numbers, categories, *others = kinds
    assert found.rows == rows
    expected = Counter(others, number=numbers, category=categories)
    assert Counter(feature.kind for feature in found.features) == expected
    assert sum(feature.missing for feature in found.features) == missing
    assert max(found.labels.values(), default=None) == commonest_label
    assert found.problem is None


def test_csv_spectrum(shared_data):
    paths = sorted((shared_data / "csv-spectrum/csvs").glob("*.csv"))
    valid = [path for path in paths if path.stem != "location_coordinates"]
    assert len(valid) == 11
    for path in valid:
        expected = json.loads((path.parents[1] / f"json/{path.stem}.json").read_text("utf-8"))
        [frame] = sharding.frames(sharding.whole(str(path), ReadHints()), ReadHints())
        found = {name: cells.fill_null("").to_pylist() for name, cells in frame.columns.items()}
        assert found == {name: [row[name] for row in expected] for name in expected[0]}
        assert inspect(path).rows == len(expected)
