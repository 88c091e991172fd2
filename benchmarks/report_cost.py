"""Times all that a run does for its report, as a share of the run.

usage: report_cost.py [DATA]
Without DATA it takes scikit-learn's breast-cancer table (Wolberg, Street and Mangasarian; UCI,
CC BY 4.0). Ten epochs keep the run short, and so the report's share high.
"""

import importlib
import os
import sys
import tempfile
import time
from contextlib import contextmanager

os.environ["NO_GCE_CHECK"] = "true"
seconds = {}


@contextmanager
def timed(name):
    began = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - began


def main(data, workspace):
    with timed("whole run"):
        from diabolo import pipeline
        from diabolo.components.evaluator import component as evaluator
        from diabolo.components.trainer import component as trainer

        with timed("the Reporter's imports"):
            importlib.import_module("diabolo.components.reporter.component")
        evaluator.write_report_samples = timed("the report's samples")(
            evaluator.write_report_samples
        )
        trainer.write_notes = timed("the Trainer's notes")(trainer.write_notes)
        result = pipeline.run(data, workspace=workspace, epochs=10)
    whole = seconds.pop("whole run")
    seconds["the Reporter"] = result.seconds["Reporter"]
    for name, value in (seconds | {"together": sum(seconds.values())}).items():
        print(f"{name:<24}{value:6.2f} s {value / whole:6.1%}")
    print(f"{'whole run':<24}{whole:6.2f} s\npage: {result.report.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    from sklearn.datasets import load_breast_cancer

    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else load_breast_cancer(as_frame=True).data, folder)
