"""How the training files were read, so that files to score are read the same way."""

from .base import Schema


class Reading(Schema):
    pass
