"""Fits the inspector of a picture's patches, and gives the scores that the SavedModel has of it."""

import math
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...models.heads.calibration import Calibration
from ...models.inspection import MAX_PICTURES, Inspector, fit_inspector, pixel_patches
from ...schemas.dataset import TRAINING_SPLITS, Feature
from ...schemas.errors import InputError
from ...schemas.model_options import ModelOptions
from ..artifacts.raw_examples import Contents
from ..artifacts.sampling import sample_rows
from ..backbones.loading import in_chunks
from ..backbones.pictures import PICTURES_PER_CALL, picture_encoder
from ..features.base import Tensors
from ..features.images import Image
from ..features.layout import Layout

MAX_PIXELS = 2**26
"""Of all the pictures that are read to fit it."""
MIN_PICTURES = 4


class Inspection(NamedTuple):
    """A fitted inspector, with the feature that it scores and the function of its patches."""

    feature: Feature
    patches: Any
    """A `Patches`, as a `tf.function`."""
    inspector: Inspector
    false_alarm_rate: float

    @classmethod
    def fitted(
        cls, examples_uri: str, options: ModelOptions, is_baseline: bool = False
    ) -> "Inspection | None":
        """Fits it on the training and validation rows together, as it cross-validates itself.

        Gives None unless they are pictures whose patches are to be scored.
        """
        if (feature := Contents.of(examples_uri).dataset.inspected) is None:
            return None
        detail = feature.encoder.detail
        backbone: Any = feature.encoder.backbone
        function = picture_encoder(backbone).patches if backbone else pixel_patches
        spec = tf.TensorSpec((None, *detail), tf.float32)
        patches: Any = tf.function(lambda pictures: function(pictures), [spec], autograph=False)
        pictures = _sample(feature, examples_uri)
        inspector = fit_inspector(pictures, patches, options.clean, is_baseline)
        return cls(feature, patches, inspector, options.false_alarm_rate)

    def score(self, stored: Tensors, layout: Layout) -> Tensors:
        """For conformed tensors: the `score` signature's outputs, and the `baseline`'s score."""
        pictures = stored[self.feature.detail_tensor]
        sides = self.patches.get_concrete_function().structured_outputs[0].shape[1:3]

        def packed(some: Any) -> Any:
            found = self.inspector(self.patches(tf.cast(some, tf.float32)))
            heat = tf.reshape(found["map"], (-1, math.prod(sides)))
            return tf.concat([found["score"][:, None], found["baseline"][:, None], heat], 1)

        rows = in_chunks(packed, pictures, PICTURES_PER_CALL, (2 + math.prod(sides),))
        is_missing, calibration = _is_missing(stored, self.feature), self.inspector.calibration
        score = tf.where(is_missing, calibration.beyond_doubt, rows[:, 0])
        p_value = calibration(score)
        is_own = [float(name == self.feature.name) for name in layout.error_names]
        outputs = {
            "score": score,
            "p_value": p_value,
            "is_anomaly": p_value < self.false_alarm_rate,
            "is_too_empty": is_missing,
            "feature_error": score[:, None] * is_own,
            "map": tf.reshape(rows[:, 2:], (-1, *sides)),
            "baseline": rows[:, 1],
        }
        return with_blanks(outputs, stored, layout, calibration)


def with_blanks(
    outputs: Tensors, stored: Tensors, layout: Layout, calibration: Calibration
) -> Tensors:
    """Flags each row that has a blank picture. It is easy to rebuild, and would pass for good."""
    kinds = [kind for kind in layout.kinds if isinstance(kind, Image)]
    if not kinds:
        return outputs
    places = [layout.error_names.index(kind.feature.name) for kind in kinds]
    blanks = tf.cast(tf.stack([kind.is_blank(stored) for kind in kinds], 1), tf.float32)
    errors = calibration.beyond_doubt * blanks @ tf.one_hot(places, len(layout.error_names))
    score = outputs["score"] + tf.reduce_sum(errors, 1)
    return {
        **outputs,
        "score": score,
        "p_value": calibration(score),
        "is_anomaly": outputs["is_anomaly"] | tf.reduce_any(blanks > 0, 1),
        "feature_error": outputs["feature_error"] + errors,
    }


def _is_missing(stored: Tensors, feature: Feature) -> Any:
    return tf.math.is_nan(Image.flat(stored, feature)[:, 0])


def _sample(feature: Feature, examples_uri: str) -> np.ndarray:
    """Some of the pictures that are not missing, in random order."""
    rows = Contents.of(examples_uri).rows
    most = min(MAX_PICTURES, MAX_PIXELS // math.prod(feature.encoder.detail[:2]))
    share = most / sum(rows[split] for split in TRAINING_SPLITS)
    parts = []
    for split in TRAINING_SPLITS:
        stored = sample_rows(examples_uri, split, math.ceil(share * rows[split]), width=1)
        parts.append(stored[feature.detail_tensor][~_is_missing(stored, feature).numpy()])
    pictures = np.random.default_rng(0).permutation(np.concatenate(parts))
    if len(pictures) < MIN_PICTURES:
        raise InputError(
            f"Scoring patches takes at least {MIN_PICTURES} pictures to train on, and there are "
            f"{len(pictures)}. Give more."
        )
    return pictures
