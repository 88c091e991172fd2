"""The words of a verdict."""

import json

import pytest

from diabolo.schemas.results.verdict import Comparison, Movement, Verdict


def comparison(worse_by, interval=None, lost=False, **fields):
    fields = {"rival": "PCA", "model_loss": 2 * (1 + worse_by), "rival_loss": 2} | fields
    return Comparison(worse_by=worse_by, surely_worse_by=-1, interval=interval, lost=lost, **fields)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (comparison(-0.5, (-0.6, -0.3)), "50.0% better (expect 30.0% to 60.0% on fresh rows)"),
        (comparison(-0.05, (-0.2, 0.1)), "5.0% better (the gap may be chance)"),
        (comparison(0.019, (-0.03, 0.07)), "level (the test rows cannot show a gap under 7.0%)"),
        (comparison(0, (0, 0)), "level"),
        (comparison(0.3, lost=True), "30.0% worse"),
        (comparison(-0.99999), "99.9% better"),
    ],
)
def test_a_gap_is_said_with_its_uncertainty(given, words):
    assert str(given).partition("for PCA: ")[2] == words
    assert Comparison.model_validate_json(given.model_dump_json()) == given


def test_a_stored_verdict_shows_roc_auc_and_not_one_minus_it():
    losses = {"rival": "PCA", "model_loss": 0.02, "rival_loss": 0.2}
    stored = {
        "measure": "1 - ROC-AUC",
        "test_rows": 50,
        "squared_error": {"model": 1, "pca": 2},
        "comparisons": [losses | {"worse_by": -0.225, "surely_worse_by": -0.3, "lost": False}],
        "refusals": [],
    }
    assert Verdict.model_validate_json(json.dumps(stored)).lines() == [
        ("Gate", "ROC-AUC: 0.98 against 0.8 for PCA: 22.5% better")
    ]


@pytest.mark.parametrize(
    ("codes", "hashes", "advice"),
    [
        (0.1, 0.05, "Stored ones stay usable"),
        (0.3, 0.05, "Do not mix stored codes with"),
        (0.1, None, "Do not mix stored hashes with"),
        (None, None, "Do not mix stored codes and hashes with"),
    ],
)
def test_a_large_move_says_what_is_stale(codes, hashes, advice):
    movement = Movement(version=1, codes=codes, hashes=hashes)
    assert advice in str(movement)
    assert movement.is_large == advice.startswith("Do not")


def test_a_large_move_names_the_inputs_that_were_dropped():
    assert "held the values of day" in str(Movement(version=1, dropped=("day",), codes=1, hashes=1))
