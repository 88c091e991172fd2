"""Each goal on the census table: its run, and then what it is for, through each interface."""

import numpy as np
import pandas as pd

from diabolo.serving.local import LocalVersion
from diabolo.serving.model_version import seed_batches

from ..support.harness import DIABOLO, Row, timed
from ..support.serving_load import serving
from .inference import BATCH_ROWS, batches
from .whole_runs import run

USES = {
    "encode": "encode",
    "visualize": "encode",
    "hash": "hash",
    "detect": "score",
    "denoise": "reconstruct",
    "impute": "impute",
    "generate": "sample",
}
"""The name of a command, a method and a signature alike."""
COPIES = 10


def goals(data, scratch):
    table = pd.read_csv(data / "tables/adult.data.gz", header=None).add_prefix("column_")
    table.to_csv(once := scratch / "once.csv", index=False)
    pd.concat([table] * COPIES).to_csv(copies := scratch / "copies.csv", index=False)
    rows = COPIES * len(table)
    for goal, use in USES.items():
        # In a workspace of its own, so that it finds no step cached.
        pushing = "--push-to", scratch / "serving", "--name", goal, "--force"
        done = run(once, scratch / goal, "--goal", goal, *pushing)
        yield Row(f"run, {goal}", "s", done.seconds, {}, megabytes=done.megabytes)
        given = f"-n{rows}" if use == "sample" else copies
        done = timed(DIABOLO, use, given, "-o", scratch / "out.csv", "-w", scratch, "--name", goal)
        title = f"{goal}'s {use}, the command, {rows:,} rows"
        yield Row(title, "s", done.seconds, {}, megabytes=done.megabytes)

    with serving(scratch) as addresses:
        for goal, use in USES.items():
            version = LocalVersion(scratch / "serving" / goal / "1")
            source = seed_batches(BATCH_ROWS, 0) if use == "sample" else version.batches(once)
            tensors = next(iter(source)).take(np.arange(BATCH_ROWS)).tensors
            given = BATCH_ROWS if use == "sample" else table[:BATCH_ROWS]
            yield from batches(f"{goal}'s {use}", scratch, addresses, version, use, tensors, given)


CASES = [goals]
