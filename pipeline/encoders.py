"""Chooses how a run sees each picture and text. Loads no TensorFlow."""

import math

from ..components.backbones.repository import check_at_hand, find_backbone
from ..readers.cells.images import MODEL_PIXELS
from ..schemas.dataset import Dataset, Feature
from ..schemas.errors import InputError
from ..schemas.goals import GOALS
from ..schemas.manifest import Manifest
from ..schemas.model_options import ModelOptions
from ..schemas.results.encoders import REGION, Backbone, Encoder, PictureView

RESOLUTION = 256


def with_encoders(dataset: Dataset, options: ModelOptions, served: Manifest | None) -> Dataset:
    """The data set, with the encoders that the settings and the goal call for.

    What the settings leave open is as in `served`, a version with the same features.
    """
    backbone, goal = _backbone(options, served), GOALS[options.goal]
    seen = [f for f in dataset.features if not f.ignored]
    if backbone and not any(f.kind == backbone.kind for f in seen):
        raise InputError(
            f"The backbone {backbone.name} reads {backbone.kind}s, and this data has none. "
            "`diabolo inspect` shows each column's kind."
        )
    if options.pictures and not any(f.is_image for f in seen):
        raise InputError("--pictures says how images are seen, and this data has none.")
    if options.pictures == "patches" and len(seen) > 1:
        raise InputError("--pictures patches needs one image to a row. --ignore the other columns.")
    is_like_served = served and (served.goal, served.dataset.backbone) == (options.goal, backbone)
    kept = {f.name: f.encoder for f in served.dataset.features} if served and is_like_served else {}
    encoders = {}
    for feature in (f for f in seen if f.is_image or f.is_text):
        own = backbone if backbone and backbone.kind == feature.kind else None
        view, before = "whole", kept.get(feature.name)
        if feature.is_image:
            is_alone = len(seen) == 1 and feature.is_large_picture
            usual = goal.picture_view(options.recipe(), bool(own)) if is_alone else "whole"
            view = options.pictures or (before.view if before else usual)
        encoders[feature.name] = _encoder(feature, own, view, options.resolution, before)
    dataset = dataset.with_encoders(encoders)
    if dataset.inspected and not goal.scores_thoroughly:
        raise InputError("--pictures patches is for finding faults. Add --goal detect.")
    if options.resolution and not dataset.inspected:
        raise InputError("--resolution is for scoring patches. Add --pictures patches.")
    if goal.writes_images and (why := dataset.why_no_rows):
        raise InputError(f"--goal {options.goal} gives whole rows back. {why}")
    return dataset


def _backbone(options: ModelOptions, served: Manifest | None) -> Backbone | None:
    if options.backbone:
        return find_backbone(options.backbone)
    if kept := served and served.dataset.backbone:
        check_at_hand(kept)
        return kept
    return None


def _encoder(
    feature: Feature,
    backbone: Backbone | None,
    view: PictureView,
    resolution: int | None,
    before: Encoder | None,
) -> Encoder:
    if view == "fingerprint" and backbone:
        raise InputError("A fingerprint takes the place of a backbone. Give only one of the two.")
    if view != "patches":
        return Encoder(backbone=backbone, fingerprint=view == "fingerprint")
    if before and before.detail and not resolution:
        return before
    height, width, channels = feature.picture_shape
    scale = (resolution or RESOLUTION) / math.sqrt(height * width)
    was_shrunk = feature.from_files and (height + 1) * (width + 1) > MODEL_PIXELS
    if not (resolution or backbone or was_shrunk):
        scale = min(scale, 1)  # Enlarging shows nothing more, but a backbone expects large things.
    sides = (REGION * max(round(side * scale / REGION), 1) for side in (height, width))
    return Encoder(backbone=backbone, detail=(*sides, channels))
