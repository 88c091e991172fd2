"""Runs the pipeline's data steps, and then each candidate on their outputs."""

import math
from collections.abc import Sequence

import numpy as np

from ...components.artifacts import files
from ...components.artifacts.pca import read_pca
from ...components.artifacts.raw_examples import LABEL, Contents, class_numbers
from ...components.artifacts.sampling import gather_rows, random_share
from ...components.artifacts.transform_graph import load_transform_fn, read_layout
from ...components.artifacts.transformed_examples import read_rows
from ...components.evaluator import decision_rule
from ...components.reporter.leaderboard import leaderboard_page
from ...models.building import build
from ...models.comparison.classical import METHODS
from ...models.comparison.evaluation import MEASURED_ROWS, Comparer, Result
from ...models.comparison.quantizers import QUANTIZERS
from ...models.measures import Measure
from ...models.rows import Rows
from ...schemas.config import RunConfig
from ...schemas.model_options import ModelOptions
from ...schemas.results.leaderboard import Leaderboard
from ...storage.workspace import Workspace
from ..callbacks import RunCallback, step
from ..history.metadata import steps_of
from ..history.runs import COMPARISON_PREFIX
from ..local.run import Prepared
from ..local.runner import launch
from .candidates import command, resized, winner


def run_comparison(
    run: Prepared,
    configs: dict[str, RunConfig],
    sizes: Sequence[int],
    methods: Sequence[str],
    callback: RunCallback,
) -> Leaderboard:
    """Measures every candidate at every size, and writes the page."""
    comparer, classes = _prepare(run, callback)
    results: list[Result] = []
    if not sizes:
        default, *_ = build(comparer.options, comparer.blocks, comparer.training, comparer.pca)
        sizes = [default.code.size]
    for size in sizes:
        for name, config in configs.items():
            with step(f"{name}, {size}", callback):
                options = resized(config, size).only(ModelOptions)
                results.append(comparer.autoencoder(name, options, _lost, callback.trained))
        for method in methods:
            measure = comparer.classical if method in METHODS else comparer.quantizer
            with step(f"{(METHODS | QUANTIZERS)[method].title}, {size}", callback):
                results.append(measure(method, size))
    results.sort(key=_rank)
    best = winner([result.entry for result in results])
    leaderboard = Leaderboard(
        data=run.config.data,
        measure=comparer.measure.title,
        higher_is_better=comparer.measure.shortfall,
        test_rows=len(comparer.test.x),
        entries=tuple(result.entry for result in results),
        winner=best,
        command=best and command(resized(configs[best.method], best.code_size)),
        page=run.config.workspace / "comparisons" / f"{run.run_id}.html",
    )
    # The last two are for a class that has no name, and for no label.
    labels = np.array([*classes, "", ""])[comparer.test.labels]
    page = leaderboard_page(leaderboard, [result.codes for result in results], labels)
    files.write_bytes(page, str(leaderboard.page))
    return leaderboard


def _prepare(run: Prepared, callback: RunCallback) -> tuple[Comparer, tuple[str, ...]]:
    """Runs the data steps, or finds them cached. Gives their splits, and the classes' names."""
    launch(run.config, run.digests, COMPARISON_PREFIX + run.run_id, callback, last="Baseline")
    steps = steps_of(Workspace(run.config.workspace), COMPARISON_PREFIX + run.run_id)
    uris = {name: artifact.uri for s in steps.values() for name, artifact in s.outputs.items()}
    layout, contents = read_layout(uris["transform_graph"]), Contents.of(uris["examples"])
    choose = random_share(MEASURED_ROWS / contents.rows["test"], np.random.default_rng(0))
    raw = gather_rows(files.shards(uris["examples"], "test"), layout.dataset, layout.width, choose)
    labels = class_numbers(raw.pop(LABEL), contents.classes)
    x = np.asarray(load_transform_fn(uris["transform_graph"], layout)(raw))
    comparer = Comparer(
        options=run.config.only(ModelOptions),
        blocks=layout.blocks,
        error_groups=layout.error_groups,
        training=read_rows(uris["transformed"], "train", layout.width),
        validation=read_rows(uris["transformed"], "validation", layout.width),
        test=Rows.of(x, labels).sample(MEASURED_ROWS),
        pca=read_pca(uris["pca"]),
    )
    return comparer, contents.classes


def _lost(model: np.ndarray, pca: np.ndarray, measure: Measure) -> bool:
    return not np.isfinite(model).all() or decision_rule.compare(model, pca, "PCA", measure).lost


def _rank(result: Result) -> tuple[float, float]:
    entry = result.entry
    loss = math.inf if entry.goal_loss is None else entry.goal_loss
    return loss, -(entry.reranked or entry.trustworthiness or 0)
