"""Converts a format's frames to the typed batches that a model takes."""
