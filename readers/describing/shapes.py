"""The shapes of image files and of sequences, and the value of a white pixel."""

from collections.abc import Iterator

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from .. import limits
from ..batching import assembly, series
from ..cells import images
from ..frame import Frame
from ..sources.inputs import aligned_frames, whole_inputs


def measured(dataset: Dataset, options: DataOptions) -> Dataset:
    def inputs() -> Iterator[Iterator[Frame]]:
        for piece in whole_inputs(options):
            yield aligned_frames(piece, options, dataset)

    features, white = [], None
    for feature in dataset.features:
        shape = feature.shape
        if feature.from_files:
            shape = images.common_shape(next(inputs()), feature.name)
        elif feature.kind == "image":
            pixels = (assembly.whole_rows(frame, feature, dataset) for frame in next(inputs()))
            white = max(map(assembly.white_of, pixels))
        elif feature.kind == "sequence" and not (dataset.reading.window or dataset.reading.packed):
            shape = (max(_longest(frames, dataset) for frames in inputs()), shape[1])
            what = f"The longest sequence in {options.data}, of {shape[0]:,} steps,"
            limits.check(what, shape[0], limits.SEQUENCE_STEPS, "Cut it with --window.")
        features.append(
            feature if shape == feature.shape else feature.model_copy(update={"shape": shape})
        )
    result = dataset.updated(features=tuple(features), white=white)
    if features[0].kind in ("image", "sequence") and not features[0].from_files:
        for _ in series.examples(next(inputs()), result, training=True):
            pass  # Reading checks the pixels and the shapes.
    return result


def _longest(frames: Iterator[Frame], dataset: Dataset) -> int:
    feature = dataset.features[0]
    if feature.channels:
        return int(np.diff(series.gather(frames, dataset).bounds).max())
    lengths = (assembly.lengths_of(frame.columns[feature.name], frame) for frame in frames)
    return max((int(length.max()) for length in lengths), default=1)
