"""The training rows on their way to the device."""
