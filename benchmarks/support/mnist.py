"""MNIST's images (LeCun, Cortes and Burges), in the folder of data sets."""

import gzip

import numpy as np


def mnist_files(data):
    """The training images' file and the test images'."""
    return [data / f"mnist/{split}-images-idx3-ubyte.gz" for split in ("train", "t10k")]


def pixels(path):
    """uint8 [images, 28, 28]."""
    cells = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    return cells.reshape(-1, 28, 28)
