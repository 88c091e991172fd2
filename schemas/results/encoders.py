"""What stands between a picture or a text and the autoencoder, where it is not seen as it is."""

from typing import Literal

from pydantic import TypeAdapter

from ..base import Schema

PictureView = Literal["whole", "patches", "fingerprint"]
"""What a model goes by: a picture as a whole, its worst patches, or what survives edits of it."""

REGION = 16
"""In pixels, the side of the squares whose patches share a model. It divides a `detail`'s."""

SUGGESTED = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
"""A small backbone that does well, by the kind of feature."""


class Backbone(Schema):
    """One revision of a pretrained encoder."""

    name: str
    """Its name on Hugging Face, or its folder's absolute path."""
    revision: str
    """The repository's commit, or a digest of the folder's files."""
    kind: Literal["image", "text"]
    """The kind of feature that it reads."""
    size: int
    """The count of numbers in an embedding."""

    def __str__(self) -> str:
        return f"{self.name} at {self.revision}"


class Encoder(Schema):
    """How one feature is seen."""

    backbone: Backbone | None = None
    """With one, a row holds the feature's embedding."""
    detail: tuple[int, ...] = ()
    """The (height, width, channels) at which a picture's patches are scored, if they are."""
    fingerprint: bool = False
    """A row holds the picture's fingerprint."""

    @property
    def view(self) -> PictureView:
        """What `--pictures` would say."""
        return "patches" if self.detail else "fingerprint" if self.fingerprint else "whole"

    @property
    def is_invertible(self) -> bool:
        """Whether a row still holds the feature itself, so that a model can give it back."""
        return not (self.backbone or self.fingerprint)


PLAIN = Encoder()
"""The feature is seen just as it is."""
ENCODERS = TypeAdapter(dict[str, Encoder], config={"defer_build": True})
