"""The Model artifact that the Trainer writes: a SavedModel, with the Keras model beside it."""

from importlib import metadata
from pathlib import Path
from typing import Any

from ...schemas.results.units import UNITS_FILE, Units
from ...storage.locations import location
from ...storage.versions import read_manifest
from ..features.layout import Layout
from . import files

SERVING_FOLDER = "Format-Serving"
"""Where TFX's own components look for a Model artifact's SavedModel."""
KERAS_FILE = "autoencoder.keras"


def serving_folder(model_uri: str) -> Path:
    """The folder of the artifact's SavedModel."""
    return location(model_uri) / SERVING_FOLDER


def read_exported_layout(folder: Path) -> Layout:
    """The layout of the SavedModel in `folder`, which may be a pushed version."""
    units = files.read_json(Units, str(folder / UNITS_FILE))
    return Layout(read_manifest(folder).dataset, units)


def record_properties(model: Any) -> None:
    """Gives a written Model artifact the properties that the history shows."""
    manifest = read_manifest(serving_folder(model.uri))
    software = (f"{name} {metadata.version(name)}" for name in ("diabolo", "tfx", "keras"))
    model.set_string_custom_property("software", ", ".join(software))
    if backbone := manifest.dataset.backbone:
        model.set_string_custom_property("backbone", str(backbone))
    model.set_string_custom_property("digest", manifest.digest)
    model.set_string_custom_property("summary", manifest.model.model_dump_json())
