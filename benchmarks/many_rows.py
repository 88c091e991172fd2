"""How the time and memory of a whole run grow with the rows of a generated CSV file.

usage: many_rows.py [--rows N]
"""

import argparse
import json
import tempfile
from pathlib import Path

from reading import write_table
from whole_run import DIABOLO, measured


def main(most):
    for rows in (most // 10, most):
        with tempfile.TemporaryDirectory() as folder:
            table, output = Path(folder, "table.csv"), Path(folder, "result.json")
            write_table(table, rows)
            command = [DIABOLO, "run", table, "--epochs", "1", "-w", f"{folder}/w", "--json"]
            with output.open("w") as file:
                seconds, megabytes = measured(command, file)
            steps = json.loads(output.read_text())["seconds"]
        print(
            f"{rows:,} rows: {seconds:.0f} s, {megabytes:.0f} MB at the peak\n  {steps}", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    main(parser.parse_args().rows)
