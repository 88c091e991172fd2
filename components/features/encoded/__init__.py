"""Kinds of feature whose rows hold something made from a picture or a text, in place of it."""
