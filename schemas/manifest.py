"""What an exported model says about itself."""

import json

from .base import Schema
from .dataset import Dataset
from .errors import InputError
from .results.model_summary import ModelSummary
from .results.monitoring import Monitoring
from .results.reference_distribution import ReferenceDistribution

FORMAT_VERSION = 5
MANIFEST_FILE = "assets.extra/manifest.json"
WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


class Manifest(Schema):
    """Stored in each SavedModel, so that a client can read files as training read them."""

    format_version: int = FORMAT_VERSION
    digest: str
    """Covers all that decides an output, so models with one digest give the same outputs."""
    goal: str
    dataset: Dataset
    model: ModelSummary
    error_names: tuple[str, ...]
    """What each column of the `score` signature's `feature_error` belongs to."""
    usual: ReferenceDistribution = ReferenceDistribution()
    """The training rows' distribution, against which drift is measured. Empty before 0.2."""
    monitoring: Monitoring | None = None
    """Only a model that watches series has it."""

    @property
    def can_impute(self) -> bool:
        """Whether the model has the `impute` signature."""
        return self.dataset.is_table and self.format_version >= 4

    @classmethod
    def parse(cls, text: str | bytes) -> "Manifest":
        """Reads JSON, and refuses a format that is newer than this program."""
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format {fields['format_version']}, and this diabolo reads up to "
                f"{FORMAT_VERSION}. Upgrade diabolo."
            )
        return cls.model_validate(fields)
