"""Beam transforms that several components use, and the local runner."""
