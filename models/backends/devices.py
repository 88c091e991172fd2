"""The devices that a model trains on."""

from dataclasses import replace

from ...schemas.devices import Cluster, Device, Precision
from ...schemas.errors import InputError
from . import Devices, backend


def devices_for(device: Device, precision: Precision = "auto") -> Devices:
    """Refuses a device that is absent. With several workers, it waits until all have joined.

    TensorFlow settles its devices at its first operation, so this must come before that.
    """
    if not Cluster.of_environment().is_chief:
        raise InputError(
            "By TF_CONFIG this process is not the chief, which alone trains a model of its own. "
            "Call diabolo.models.work() here, or run the chief's `diabolo run` command."
        )
    found = backend.devices(device)
    return found if precision == "auto" else replace(found, mixed=precision == "mixed")
