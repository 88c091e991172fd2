"""Typed descriptions that the other folders share. Nothing here imports TensorFlow."""
