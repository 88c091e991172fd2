import gc
import os
import subprocess
import sys

import pytest

from diabolo.compat.start_up import XLA_FLAGS, rare_collections

PROGRAM = """
import sys
from diabolo.compat import start_up
if sys.argv[1] == "ours":
    start_up.own_the_process()
with start_up.lean_imports("colorsys"):
    try:
        import colorsys
    except ImportError:
        print("hidden")
import colorsys
"""


@pytest.mark.parametrize(("owner", "said"), [("ours", "hidden\n"), ("the user's", "")])
def test_modules_are_hidden_only_for_a_while_and_in_our_own_process(owner, said):
    assert subprocess.check_output([sys.executable, "-c", PROGRAM, owner], text=True) == said


@pytest.mark.slow
def test_xla_takes_the_flag_and_still_has_the_pass(tmp_path):
    program = """
import tensorflow as tf
tf.function(tf.reduce_sum, jit_compile=True)(tf.ones([4096]))
"""

    def passes_run(*flags):
        folder = tmp_path / str(len(flags))
        dump = [f"--xla_dump_to={folder}", "--xla_dump_hlo_pass_re=.*", *flags]
        variables = os.environ | {"XLA_FLAGS": " ".join(dump)}
        subprocess.run([sys.executable, "-c", program], check=True, env=variables)
        return " ".join(os.listdir(folder))

    name = XLA_FLAGS.partition("=")[2]
    assert f"after_{name}" in passes_run()
    assert f"after_{name}" not in passes_run(XLA_FLAGS)


def test_a_caller_gets_its_collector_back():
    before = gc.get_threshold()
    gc.set_threshold(123, 4, 5)
    try:
        with rare_collections():
            assert gc.get_threshold()[0] > 123
        assert gc.get_threshold() == (123, 4, 5)
    finally:
        gc.set_threshold(*before)


@pytest.mark.slow
def test_the_tuner_can_search_after_lean_imports():
    program = """
from diabolo.compat import start_up
start_up.own_the_process()
with start_up.lean_imports():
    import diabolo.pipeline.local.runner
from keras_tuner.oracles import BayesianOptimizationOracle
print(BayesianOptimizationOracle("loss").objective.name)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "loss\n"


@pytest.mark.slow
def test_tfx_loads_without_its_cloud_clients_and_a_caller_still_gets_them():
    program = """
import sys
from diabolo.compat.start_up import lean_imports
with lean_imports():
    from tfx.v1.dsl import Pipeline
assert "google.cloud.aiplatform" not in sys.modules
from tfx import v1
assert v1.dsl.Pipeline is Pipeline and v1.extensions.google_cloud_big_query
"""
    subprocess.run([sys.executable, "-c", program], check=True)
