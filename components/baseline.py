"""Baseline: PCA of the training rows, for the Trainer to start from and the gate to judge by."""

from typing import Any

import apache_beam as beam
import numpy as np
from apache_beam.pvalue import AsSingleton
from tfx.v1.types.standard_artifacts import Examples, Model, TransformGraph

from ..models.baselines import Pass, passes
from .artifacts import files, transformed_examples
from .artifacts.pca import write_pca
from .artifacts.transform_graph import read_layout
from .beam_transforms import scatter, sum_globally
from .dsl import BeamPipeline, Input, Number, Output, component


@component(use_beam=True)
def Baseline(
    transformed: Input[Examples],
    transform_graph: Input[TransformGraph],
    pca: Output[Model],
    components: Number,
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Fits up to `components` principal components, in one or more Beam passes over the shards."""
    paths = files.shards(transformed.uri, "train")
    rows, width = transformed_examples.count_rows(paths), read_layout(transform_graph.uri).width
    with beam_pipeline:
        shards = scatter(beam_pipeline, "Shards", paths)
        state = None
        for number, step in enumerate(passes(rows, width, components)):
            known = state and AsSingleton(state)
            state = (
                shards
                | f"Measure{number}" >> beam.Map(_measure, step, known)
                | f"Add{number}" >> sum_globally(_add)
                | f"Finish{number}" >> beam.Map(step.finish, known)
            )
        _ = state | beam.Map(write_pca, pca.uri)


def _measure(path: str, step: Pass, state: Any) -> tuple[np.ndarray, ...]:
    return step.measure(transformed_examples.read_shard(path).x, state)


def _add(sums: tuple[np.ndarray, ...], more: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    return tuple(map(np.add, sums, more))
