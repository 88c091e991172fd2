"""Small data in place of the files and variables that the documentation leaves to its reader."""

import sqlite3
from contextlib import closing
from itertools import pairwise

import numpy as np
import pandas as pd
from PIL import Image

from support.runs import blobs, mixed_table


def table_for(words):
    """A table that suits the options of a command, with the columns that they name."""
    options = dict(pairwise(words))
    if "--sequence" in options:
        return _sequences(options["--sequence"])
    if options.get("--model") == "dual":
        return _ratings()
    table = mixed_table(400)[["Body Mass (g)", "length", "depth", "size"]]
    if "--label" in options:
        table[options["--label"]] = np.where(table["depth"] > 0.3, "a", "b")
    if "--id" in options:
        table[options["--id"]] = [f"n{number}" for number in table.index]
    if "--text" in options:
        table[options["--text"]] = _texts(table["depth"] > 0.3)
    return table


def write_inputs(words, table, folder):
    """Writes each input that a command names and that does not exist yet."""
    for before, word in pairwise(words):
        if word.startswith("sqlite:///"):
            database = folder / word.removeprefix("sqlite:///").partition("?")[0]
            with closing(sqlite3.connect(database)) as connection:
                table.to_sql("readings", connection, index=False, if_exists="replace")
            continue
        path = folder / word.replace("*", "0")
        if before == "-o" or not path.is_relative_to(folder) or path.exists():
            continue
        if word.endswith("/"):
            path.mkdir()
            for number, pixels in enumerate(blobs(300, 8, 8)):
                Image.fromarray(pixels).save(path / f"{number}.png")
        elif path.suffix in (".csv", ".parquet"):
            path.parent.mkdir(exist_ok=True)
            rows = table.head(3) if before == "--remove" else table
            getattr(rows, f"to_{path.suffix[1:]}")(path, index=False)


def variables(table):
    """What a Python fence may use without defining it."""
    pixels = blobs(100, 8, 8).reshape(100, -1).astype(np.float32) / 255
    labelled = table.assign(species=np.resize(["a", "b"], len(table)))
    return {"table": labelled, "products": table, "wanted": table[:5], "rows": pixels, "x": pixels}


def _texts(is_farming):
    random = np.random.default_rng(0)
    topics = ["oil gas barrel price well pipeline", "wheat corn harvest rain field tractor"]
    return [" ".join(random.choice(topics[int(topic)].split(), 12)) for topic in is_farming]


def _sequences(key):
    random = np.random.default_rng(0)
    steps = [
        (f"s{number}", np.sin(phase + step / 2), np.cos(phase + step / 2))
        for number, phase in enumerate(random.uniform(0, 6, 150))
        for step in range(6)
    ]
    return pd.DataFrame(steps, columns=[key, "x", "y"])


def _ratings():
    """Half of the cells of a matrix of rank 2."""
    random = np.random.default_rng(0)
    users, films = random.normal(size=(2, 50, 2))
    cells = [
        (f"user {user}", f"film {film}", 3 + users[user] @ films[film])
        for user, film in np.argwhere(random.random((50, 50)) < 0.5)
    ]
    return pd.DataFrame(cells, columns=["user", "film", "stars"]).sample(frac=1, random_state=0)
