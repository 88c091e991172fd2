"""Times `diabolo inspect` on real tables, and reading a large CSV file beside pandas.

usage: reading.py TABLES_FOLDER [--rows N]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from whole_run import DIABOLO, measured

from diabolo import readers
from diabolo.schemas.data_options import DataOptions

PART_ROWS = 100_000
INGEST = """
import sys
from diabolo import readers
from diabolo.schemas.data_options import DataOptions
options = DataOptions(data=sys.argv[1])
dataset = readers.describe(options)
readers.digest(options)
for piece in readers.pieces(options, dataset):
    sum(map(len, readers.read_piece(piece, options, dataset)))
"""


def write_table(path, rows):
    """Ten decimals, four integers and five categories."""
    random, words = np.random.default_rng(0), pa.array(["red", "green", "blue", "NA"])
    with path.open("wb") as file:
        for start in range(0, rows, PART_ROWS):
            size = min(PART_ROWS, rows - start)
            columns = {f"decimal_{n}": random.normal(size=size).round(4) for n in range(10)}
            columns |= {f"integer_{n}": random.integers(0, 500, size) for n in range(4)}
            columns |= {f"word_{n}": words.take(random.integers(0, 4, size)) for n in range(5)}
            options = pyarrow.csv.WriteOptions(include_header=start == 0)
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def best_of_three(work):
    def once():
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--rows", type=int, default=5_000_000)
    arguments = parser.parse_args()

    for table in sorted(arguments.tables.iterdir()):
        print(f"inspect {table.name}: {measured([DIABOLO, 'inspect', table, '--json'])[0]:.2f} s")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows in (arguments.rows // 10, arguments.rows):
            write_table(path, rows)
            seconds, megabytes = measured([sys.executable, "-c", INGEST, path])
            print(f"check, digest and split {rows:,} rows: {seconds:.1f} s, {megabytes:.0f} MB")

        write_table(path, 1_000_000)
        dataset = readers.describe(DataOptions(data=str(path)))
        ours = best_of_three(lambda: sum(map(len, readers.read(str(path), dataset))))
        theirs = best_of_three(lambda: pd.read_csv(path))
        print(f"read 1,000,000 rows: {ours:.2f} s; pandas {theirs:.2f} s; {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
