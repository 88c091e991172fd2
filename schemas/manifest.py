"""What an exported model says about itself."""

import json

from .base import Schema
from .dataset import Dataset
from .errors import InputError
from .model_options import Goal
from .results.model_summary import ModelSummary
from .results.reference_distribution import Usual

FORMAT_VERSION = 3
MANIFEST_FILE = "assets.extra/manifest.json"
WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


class Manifest(Schema):
    format_version: int = FORMAT_VERSION
    digest: str
    """Of all that decides an answer: models with one digest give the same ones."""
    goal: Goal
    dataset: Dataset
    model: ModelSummary
    error_names: tuple[str, ...]
    """What each column of the `score` signature's `feature_error` belongs to."""
    usual: Usual = Usual(rows=0, columns=())
    """How the training rows were distributed. Scoring names the columns that have moved."""

    @classmethod
    def parse(cls, text: str | bytes) -> "Manifest":
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format {fields['format_version']}, and this diabolo reads up to "
                f"{FORMAT_VERSION}. Upgrade diabolo."
            )
        return cls.model_validate(fields)
