"""Batch inference, from files to a file."""
