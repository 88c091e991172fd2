"""What `describe` tells any caller: all that a client needs to read its files, and no more."""

from pathlib import Path

from ...readers import histograms
from ...schemas.manifest import Manifest
from ...schemas.results.encoders import Encoder

MAX_CODE_LENGTH = 6
"""A client needs a category's numeric codes to spell them as training did. Longer ones, in a
column that is an input only because the user asked, may be people's numbers."""


def public_manifest(manifest: Manifest) -> Manifest:
    """Without a category's values, the skipped columns, a search's trials or any folder's path."""
    encoders = {name: _without_path(own) for name, own in manifest.dataset.encoders.items()}
    dataset = manifest.dataset.with_encoders(encoders)
    columns = tuple(
        column.model_copy(update={"values": (), "digests": histograms.digests(column)})
        for column in manifest.usual.columns
    )
    spellings = dict(dataset.reading.spellings)
    for name in spellings.keys() & set(dataset.named):
        short = tuple(code for code in spellings[name].codes if len(code) <= MAX_CODE_LENGTH)
        spellings[name] = spellings[name].model_copy(update={"codes": short})
    return manifest.model_copy(
        update={
            "dataset": dataset.updated(spellings=tuple(spellings.items())).model_copy(
                update={"skipped": ()}
            ),
            "model": manifest.model.model_copy(update={"tuning": None}),
            "usual": manifest.usual.model_copy(update={"columns": columns}),
        }
    )


def _without_path(encoder: Encoder) -> Encoder:
    if not (encoder.backbone and (folder := Path(encoder.backbone.name)).is_absolute()):
        return encoder
    backbone = encoder.backbone.model_copy(update={"name": folder.name})
    return encoder.model_copy(update={"backbone": backbone})
