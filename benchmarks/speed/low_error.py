"""The time to a squared error of 3.2 on MNIST with 30 numbers, beside a deep net in plain Keras."""

import json
import sys

import numpy as np

from ..support.harness import DIABOLO, ROOT, Row, timed
from ..support.mnist import mnist_files, pixels

WANTED = 3.2
PEER_EPOCHS = 30


def time_to_low_error(data, scratch):
    ours, result = fewest_epochs(data, scratch)
    arrays = [scratch / "training.npy", scratch / "test.npy"]
    for array, path in zip(arrays, mnist_files(data), strict=True):
        np.save(array, pixels(path))
    peer = timed(sys.executable, ROOT / "benchmarks/peers/deep_keras.py", *arrays, PEER_EPOCHS)
    theirs = json.loads(peer.output)

    case = f"MNIST to an error of {WANTED} (ours {result['squared_error']['model']:.2f})"
    name = f"Keras (to {theirs['error']:.2f})"
    trainer = result["seconds"]["Trainer"]
    yield Row(f"{case}, training", "s", trainer, {name: sum(theirs["seconds"])})
    whole = {name: peer.seconds}
    yield Row(f"{case}, whole command", "s", ours.seconds, whole, megabytes=ours.megabytes)


def fewest_epochs(data, scratch):
    training, test = mnist_files(data)
    for epochs in range(2, 6):
        options = ["--test", test, "--code-size", 30, "--epochs", epochs, "--json"]
        run = timed(DIABOLO, "run", training, *options, "-w", scratch / str(epochs))
        result = json.loads(run.output)
        if result["squared_error"]["model"] <= WANTED:
            return run, result
    raise RuntimeError(f"No run reached {WANTED}. The last gave {result['squared_error']}.")


CASES = [time_to_low_error]
