"""The two artifacts that TFX's Tuner writes: the best hyperparameters, and every trial."""

import json

from keras_tuner import HyperParameters

from ...models.tuning import changes
from ...schemas.results.tuning import Trial, Tuning
from . import files


def read_tuning(best_uri: str, results_uri: str) -> Tuning:
    """Reads a HyperParameters artifact and a TunerResults artifact."""
    best = json.loads(files.read_bytes(f"{best_uri}/best_hyperparameters.txt"))
    trials = [
        Trial(number=result.pop("trial_id"), validation=result.pop("score"), settings=result)
        for result in json.loads(files.read_bytes(f"{results_uri}/tuner_results.json"))
    ]
    return Tuning(chosen=changes(HyperParameters.from_config(best)), trials=tuple(trials))
