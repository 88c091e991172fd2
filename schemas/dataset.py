"""A data set's features, and the raw tensors that carry them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from .base import Schema
from .blocks import kind_in
from .reading import Reading
from .results.encoders import PLAIN, SUGGESTED, Backbone, Encoder

Kind = Literal["number", "category", "id", "vector", "image", "sequence", "text"]
Dtype = Literal["float32", "float64", "int64", "uint8", "string"]

SPLITS = ("train", "validation", "test")
TRAINING_SPLITS = SPLITS[:2]
"""Only these are transformed beforehand. The exported model transforms the test rows itself."""

MAX_WORDS = 5_000
"""Of a text's vocabulary. Within a model, each text is a row of this many numbers."""

LARGE_PICTURE = 64 * 64
"""In pixels."""

MISSING_TOKENS = ("", "na", "n/a", "#n/a", "nan", "null", "?")
"""Cells that mean "missing" in any column, after trimming and in any letter case."""

SHARED = "x"
"""The tensor of an array, a sequence, a folder of images or a wide table's numbers."""

LENGTH = "length"
"""The tensor that gives each sequence's count of steps."""


class Feature(Schema):
    """One input of a model. Each kind is transformed by its class in `components/features`."""

    name: str
    """The column's own name."""
    kind: Kind
    tensor: str
    """The raw tensor that carries it."""
    position: int | None = None
    """For a number that shares its tensor with others, its place along axis 1."""
    shape: tuple[int, ...] = ()
    """A vector's (values,), an image's (height, width[, channels]) or a sequence's
    (most steps, channels)."""
    date: bool = False
    """The number is a date, in seconds since 1970."""
    precise: bool = False
    """The number varies too little beside its size for float32 to hold it."""
    from_files: bool = False
    """The image came as encoded files of any size, which the model resizes to `shape`."""
    channels: tuple[str, ...] = ()
    """The columns that a sequence's channels came from, if it came from a table."""
    any_length: bool = False
    """The model takes a sequence with more steps than `shape` says."""
    ignored: bool = False
    """The model does not look at it. It is in the signatures for an earlier version's clients."""
    encoder: Encoder = Field(default=PLAIN, exclude_if=lambda encoder: encoder == PLAIN)
    """How a picture or a text is seen. The run's settings choose that, and not the readers."""

    is_number = kind_in("number")
    """A cell is one number. A date is one."""
    is_vector = kind_in("vector")
    """A cell is a fixed count of numbers."""
    is_category = kind_in("category")
    """A cell is one of a few values, which are one-hot encoded."""
    is_id = kind_in("id")
    """A cell is one of many names, such as a user's, which the model embeds."""
    is_text = kind_in("text")
    """A cell is free text."""
    is_image = kind_in("image")
    """A cell is a picture: pixels, or an encoded file."""
    is_sequence = kind_in("sequence")
    """A cell has steps, and so comes with a length."""
    is_categorical = kind_in("category", "id")
    """A cell is looked up whole in a vocabulary."""
    is_string = kind_in("category", "id", "text")
    """The raw tensor holds strings, and the feature has a vocabulary."""
    is_array = kind_in("image", "sequence")
    """A cell has several axes, so that a file may hold it as a whole row."""

    @property
    def dtype(self) -> Dtype:
        """The dtype of the raw tensor."""
        if self.is_string:
            return "string"
        if self.is_image:
            return "uint8"
        return "float64" if self.date or self.precise else "float32"

    @property
    def free_axes(self) -> int:
        """How many leading axes of `shape` may have any size in a request."""
        return 2 if self.from_files else int(self.is_sequence)

    @property
    def picture_shape(self) -> tuple[int, ...]:
        """An image's (height, width, channels)."""
        return (*self.shape, 1)[:3]

    @property
    def is_large_picture(self) -> bool:
        """Whether it is an image with room for parts, unlike a digit or a thumbnail."""
        return self.is_image and self.shape[0] * self.shape[1] >= LARGE_PICTURE

    @property
    def embedding_tensor(self) -> str:
        """Where the pipeline stores what a backbone makes of it."""
        return f"{self.tensor}__embedding"

    @property
    def detail_tensor(self) -> str:
        """Where the pipeline stores it at the size at which its patches are scored."""
        return f"{self.tensor}__detail"

    @property
    def display_kind(self) -> str:
        """The kind as a person is told it, which sets dates apart from other numbers."""
        return "date" if self.date else self.kind


class Skipped(Schema):
    """A column that is no input, and the reason."""

    name: str
    why: str


class RawTensor(Schema):
    """A tensor that the signatures take, and the features that it carries."""

    dtype: Dtype
    shape: tuple[int, ...]
    """Without the batch axis."""
    features: tuple[Feature, ...]
    """Empty for the lengths of sequences."""


class Split(Schema):
    """How rows are split where they depend on each other, so that a hash of each would leak."""

    in_time: bool = False
    """They follow one another, so the latest are held out."""
    date: str | None = None
    """The column that orders them, if the file's own order does not."""
    within: str | None = None
    """The column of classes that they are sorted by. Each class is split by itself."""
    in_runs: bool = False
    """They jump from one kind to the next, as unnamed classes do. Each run is split by itself."""
    near_copies: bool = False
    """Many are near copies of others, and share a split with them."""

    def __str__(self) -> str:
        parts = []
        if self.in_time:
            order = f"by {self.date!r}" if self.date else "as they stand"
            each = f" of each {self.within!r}" if self.within else " of each run" * self.in_runs
            parts.append(
                f"the rows are in time order ({order}), so it is tested on the last rows{each}"
            )
        if self.near_copies:
            parts.append("many rows are near copies of others, and share a split with them")
        return "; ".join(parts)


class Dataset(Schema):
    """What the readers found in the data: its features, and how to read and split it."""

    features: tuple[Feature, ...]
    """The model's inputs, in the order of their columns. At most one is a sequence."""
    skipped: tuple[Skipped, ...] = ()
    label: str | None = None
    """The name of the labels, if the rows have any."""
    missing: tuple[str, ...] = ()
    """The user's own spellings of a missing cell. The model applies them, not the reader."""
    reading: Reading = Reading()
    split: Split = Split()
    named: tuple[str, ...] = ()
    """The columns whose kind, or whose leaving out, was the user's choice and not a default."""

    @cached_property
    def tensors(self) -> dict[str, RawTensor]:
        """What the model's signatures take, by name."""
        carried: dict[str, list[Feature]] = defaultdict(list)
        for feature in self.features:
            carried[feature.tensor].append(feature)
        tensors = {
            name: RawTensor(
                dtype=features[0].dtype,
                shape=features[0].shape if features[0].position is None else (len(features),),
                features=tuple(features),
            )
            for name, features in carried.items()
        }
        if self.sequence:
            tensors[LENGTH] = RawTensor(dtype="int64", shape=(), features=())
        return tensors

    @cached_property
    def input_columns(self) -> tuple[str, ...]:
        """The columns of a table that the features are read from."""
        return self.reading.packed or tuple(
            name for feature in self.features for name in feature.channels or (feature.name,)
        )

    @property
    def sequence(self) -> Feature | None:
        """The feature that has steps, if there is one."""
        return next((feature for feature in self.features if feature.is_sequence), None)

    @property
    def is_table(self) -> bool:
        """Whether a row has numbers or categories, whose holes a model can fill."""
        has_cells = any(f.is_number or f.is_vector or f.is_category for f in self.features)
        return has_cells and not self.sequence

    @property
    def has_ids(self) -> bool:
        """Whether the rows are ratings, which ids such as a user's and an item's explain."""
        return any(feature.is_id for feature in self.features)

    @property
    def images(self) -> list[Feature]:
        """The features that are pictures."""
        return [feature for feature in self.features if feature.is_image]

    @property
    def inspected(self) -> Feature | None:
        """The picture whose worst patches give the anomaly score, if they do."""
        return next((feature for feature in self.features if feature.encoder.detail), None)

    @property
    def encoded_picture(self) -> Feature | None:
        """The first picture that is not seen just as it is."""
        return next((feature for feature in self.images if feature.encoder != PLAIN), None)

    @property
    def as_inspected(self) -> "Dataset":
        """Without the embedding, which no score of patches needs."""
        return self.with_encoders({n: Encoder(detail=e.detail) for n, e in self.encoders.items()})

    @property
    def encoders(self) -> dict[str, Encoder]:
        """By name, those of the features that are not seen just as they are."""
        return {f.name: f.encoder for f in self.features if f.encoder != PLAIN}

    def with_encoders(self, encoders: Mapping[str, Encoder]) -> "Dataset":
        """With these encoders, by the features' names, and no others."""
        return self.updated(
            tuple(
                f.model_copy(update={"encoder": encoders.get(f.name, PLAIN)})
                if f.is_image or f.is_text
                else f
                for f in self.features
            )
        )

    @property
    def backbone(self) -> Backbone | None:
        """The pretrained encoder of its pictures or its texts, if it has one."""
        return next(filter(None, (feature.encoder.backbone for feature in self.features)), None)

    @property
    def why_no_rows(self) -> str:
        """Why a model of this data cannot give a whole row back. It is empty if it can."""
        for name, encoder in ((f.name, f.encoder) for f in self.features):
            if not encoder.is_invertible:
                seen, remedy = "a fingerprint", "with --pictures whole"
                if encoder.backbone:
                    seen, remedy = f"what {encoder.backbone.name} makes", "without --backbone"
                return (
                    f"This model sees only {seen} of {name!r}, and cannot turn that back into a "
                    f"picture or a text. For that, train one {remedy}, under another --name."
                )
        return ""

    @property
    def backbone_hint(self) -> str:
        """Suggests a backbone for photographs or prose, unless there is one. Else it is empty."""
        if self.backbone:
            return ""
        for f in self.features:
            if not f.ignored and (f.is_text or f.is_large_picture):
                what = "words mean" if f.is_text else "photographs show"
                return f"To go by what {what}, add --backbone {SUGGESTED[f.kind]} (a download)."
        return ""

    @property
    def missing_tokens(self) -> tuple[str, ...]:
        """The usual spellings of a missing cell, but for those that are values of categories."""
        return tuple(token for token in MISSING_TOKENS if token not in self.reading.not_missing)

    def updated(self, features: tuple[Feature, ...] = (), **reading: Any) -> "Dataset":
        """With other features, or with some fields of `reading` changed."""
        changed = self.reading.model_copy(update=reading)
        return self.model_copy(update={"features": features or self.features, "reading": changed})
