"""Finds and opens the data's files: on a disk, in a store, in a zip or from a database."""
