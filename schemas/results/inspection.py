"""What a run would make of the data."""

from ..base import Schema
from ..dataset import Kind, Skipped


class FeatureSummary(Schema):
    """The statistics of one feature, over all the rows of DATA."""

    name: str
    kind: Kind
    missing: int
    """The count of missing cells."""
    tensor: str
    mean: float | None = None
    """The mean of a number's present cells. A date's is in seconds since 1970."""
    date: bool = False
    values: int | None = None
    """A category's count of different values."""
    shape: tuple[int, ...] = ()
    channels: tuple["FeatureSummary", ...] = ()
    """The columns of a sequence that came from a long table."""


class Inspection(Schema):
    """The result of `diabolo inspect`."""

    rows: int
    """The count of rows, images, documents, sequences or windows, without those of `--test`."""
    features: tuple[FeatureSummary, ...]
    skipped: tuple[Skipped, ...]
    splits: dict[str, int]
    split_note: str = ""
    """Why the rows are not simply split by a hash, if they are not."""
    label: str | None
    labels: dict[str, int]
    """The count of each of the commonest labels."""
    read_as: dict[str, str]
    """The format, separator, encoding and the like."""
    hint: str = ""
    """An option that suits the data, if there is one to suggest."""
    problem: str | None = None
    """Why a run would refuse data that can be read: too few rows to fill the splits."""
