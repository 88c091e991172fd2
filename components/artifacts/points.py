"""A folder of the Examples artifact, with the points that a monitor is fitted and tested on."""

import numpy as np

from ...readers.batch import Batch
from ...readers.cells import values
from ...readers.series.pieces import PLACE
from ...readers.series.points import ENTITY
from . import files

FOLDER = "points"


def write_points(points: Batch, examples_uri: str, number: int) -> None:
    """Writes one file of them. They have `splits`, and a `PLACE` among their tensors."""
    labels = np.full(len(points), "") if points.labels is None else points.labels
    arrays = {**points.tensors, "splits": points.splits}
    for name, cells in {ENTITY: arrays[ENTITY], "labels": labels}.items():
        arrays[name] = values.numbered(cells).astype(np.int32)
        arrays[f"{name}.names"] = np.array(list(dict.fromkeys(cells)), str)
    files.write_arrays(f"{files.split_folder(examples_uri, FOLDER)}/{number:06}.npz", **arrays)


def read_points(examples_uri: str) -> dict[str, Batch]:
    """Each entity's points, in order. Those of a `--test` file come last."""
    points = Batch.joined(list(map(_read, files.shards(examples_uri, FOLDER))))
    entities = values.numbered(points.tensors[ENTITY])
    order = np.lexsort((points.tensors[PLACE], np.asarray(points.splits), entities))
    each = np.split(order, np.bincount(entities).cumsum()[:-1])
    return {points.tensors[ENTITY][rows[0]]: points.take(rows) for rows in each}


def _read(path: str) -> Batch:
    arrays = files.read_arrays(path)
    for name in (ENTITY, "labels"):
        arrays[name] = arrays.pop(f"{name}.names").astype(object)[arrays[name]]
    labels, splits = arrays.pop("labels"), arrays.pop("splits")
    return Batch(arrays, labels=labels, splits=splits)
