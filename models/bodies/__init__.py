"""The body slot: the networks between a row and its code."""
