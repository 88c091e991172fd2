"""Runs the pipeline's data steps, and then each contender on their outputs."""

import math
from collections.abc import Sequence

import numpy as np

from ...components.artifacts import files, raw_examples
from ...components.artifacts.pca import read_pca
from ...components.artifacts.raw_examples import Contents
from ...components.artifacts.transform_graph import load_transform_fn, read_layout
from ...components.artifacts.transformed_examples import read_rows
from ...components.evaluator import blessing
from ...components.features.layout import Layout
from ...components.reporter.leaderboard import standings_page
from ...models.building import build
from ...models.comparison.classical import METHODS
from ...models.comparison.evaluation import MEASURED_ROWS, Arena, Result
from ...models.measures import Measure
from ...models.rows import Chunk, Rows
from ...schemas.config import RunConfig
from ...schemas.dataset import TRAINING_SPLITS
from ...schemas.model_options import ModelOptions
from ...schemas.results.leaderboard import Standings
from ...storage.workspace import Workspace
from ..callbacks import Watcher, step
from ..history.metadata import steps_of
from ..history.runs import COMPARISON
from ..local.run import Prepared
from ..local.runner import launch
from .candidates import command, resized, winner


def tournament(
    run: Prepared,
    configs: dict[str, RunConfig],
    sizes: Sequence[int],
    methods: Sequence[str],
    watcher: Watcher,
) -> Standings:
    arena, classes = _arena(run, watcher)
    results: list[Result] = []
    for size in sizes or [
        build(arena.options, arena.blocks, arena.training, arena.pca)[0].code.size
    ]:
        for name, config in configs.items():
            with step(f"{name}, {size}", watcher):
                options = resized(config, size).only(ModelOptions)
                results.append(arena.autoencoder(name, options, _lost, watcher.trained))
        for method in methods:
            with step(f"{METHODS[method].title}, {size}", watcher):
                results.append(arena.classical(method, size))
    results.sort(key=_rank)
    best = winner([result.entry for result in results])
    standings = Standings(
        data=run.config.data,
        measure=arena.measure.title,
        higher_is_better=arena.measure.shortfall,
        test_rows=len(arena.test.x),
        entries=tuple(result.entry for result in results),
        winner=best,
        command=best and command(resized(configs[best.method], best.code_size)),
        page=run.config.workspace / "comparisons" / f"{run.run_id}.html",
    )
    # The last two are for a class that has no name, and for no label.
    labels = np.array([*classes, "", ""])[arena.test.labels]
    page = standings_page(standings, [result.codes for result in results], labels)
    files.write_bytes(page, str(standings.page))
    return standings


def _arena(run: Prepared, watcher: Watcher) -> tuple[Arena, tuple[str, ...]]:
    launch(run.config, run.digests, COMPARISON + run.run_id, watcher, last="Baseline")
    steps = steps_of(Workspace(run.config.workspace), COMPARISON + run.run_id)
    uris = {name: artifact.uri for s in steps.values() for name, artifact in s.outputs.items()}
    layout, contents = read_layout(uris["transform_graph"]), Contents.of(uris["examples"])
    training, validation = (
        read_rows(uris["transformed"], s, layout.width) for s in TRAINING_SPLITS
    )
    arena = Arena(
        options=run.config.only(ModelOptions),
        blocks=layout.blocks,
        error_groups=layout.error_groups,
        training=training,
        validation=validation,
        test=_test_rows(uris["examples"], uris["transform_graph"], layout, contents),
        pca=read_pca(uris["pca"]),
    )
    return arena, contents.classes


def _test_rows(examples_uri: str, graph_uri: str, layout: Layout, contents: Contents) -> Chunk:
    to_rows, random = load_transform_fn(graph_uri, layout), np.random.default_rng(0)
    share, xs, labels = MEASURED_ROWS / contents.rows["test"], [], []
    for shard in files.shards(examples_uri, "test"):
        for tensors, names in raw_examples.read_slices(shard, layout.dataset, layout.width):
            kept = random.permutation(len(names))[: math.ceil(share * len(names))]
            xs.append(to_rows({name: values[kept] for name, values in tensors.items()}))
            labels.append(raw_examples.class_numbers(names[kept], contents.classes))
    return Rows.of(np.concatenate(xs), np.concatenate(labels)).sample(MEASURED_ROWS)


def _lost(model: np.ndarray, pca: np.ndarray, measure: Measure) -> bool:
    return not np.isfinite(model).all() or blessing.compare(model, pca, "PCA", measure).lost


def _rank(result: Result) -> tuple[float, float]:
    entry = result.entry
    return math.inf if entry.goal_loss is None else entry.goal_loss, -(entry.trustworthiness or 0)
