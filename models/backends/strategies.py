"""TensorFlow's devices, and the strategy that suits them."""

from functools import cache

import tensorflow as tf

from ...schemas.devices import Cluster, Device
from ...schemas.errors import InputError
from .broadcast import Broadcast
from .device_info import Devices

REMEDIES = {
    "gpu": 'Check that `nvidia-smi` lists it, and install CUDA with `pip install ".[gpu]"`',
    "tpu": "Run on the TPU's own host, with TensorFlow's build for TPUs",
}
BFLOAT16_CAPABILITY = (8, 0)
"""An NVIDIA GPU before Ampere has no units for bfloat16."""


def devices(asked: Device) -> Devices:
    """The devices of the kind asked for. If there are none, the error says what to install."""
    present = [kind for kind in ("tpu", "gpu", "cpu") if _physical(kind)]
    if asked != "auto" and asked not in present:
        raise InputError(
            f"--device {asked} was asked for, and TensorFlow finds no {asked.upper()} here. "
            f"{REMEDIES[asked]}, or leave out --device."
        )
    return _devices_of_kind(present[0] if asked == "auto" else asked)


@cache
def _devices_of_kind(kind: str) -> Devices:
    cluster = Cluster.of_environment()
    if kind == "tpu":
        if cluster.size > 1:
            raise InputError("Training takes the TPUs of one host only. Unset TF_CONFIG.")
        # Given any other name, the resolver may ask a cloud metadata server.
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver.connect("local")
        return Devices(kind, mixed=True, strategy=tf.distribute.TPUStrategy(resolver))
    if kind == "cpu" and _physical("gpu"):
        _hide_gpus()
    mixed = kind == "gpu" and all(map(_has_bfloat16, _physical(kind)))
    if cluster.size > 1:
        return Devices(kind, mixed, _multi_worker_strategy(), Broadcast(cluster))
    logical = tf.config.list_logical_devices(kind.upper())
    return Devices(kind, mixed, tf.distribute.MirroredStrategy(logical) if logical[1:] else None)


def _physical(kind: str) -> list:
    return tf.config.get_visible_devices(kind.upper())


def _has_bfloat16(gpu: tf.config.PhysicalDevice) -> bool:
    details = tf.config.experimental.get_device_details(gpu)
    return details.get("compute_capability", (0, 0)) >= BFLOAT16_CAPABILITY


def _hide_gpus() -> None:
    try:
        tf.config.set_visible_devices([], "GPU")
    except RuntimeError:
        raise InputError(
            "The device cpu was asked for, but TensorFlow already works on a GPU in this process. "
            "Train in a new one."
        ) from None


def _multi_worker_strategy() -> tf.distribute.Strategy:
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except RuntimeError:
        raise InputError(
            "TF_CONFIG names several workers, but TensorFlow already works alone in this process. "
            "Train in a new one, before any other use of TensorFlow."
        ) from None
