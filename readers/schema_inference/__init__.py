"""Infers a `Dataset` from the files: column statistics first, then types, then features."""
