"""What an index says about itself."""

import json
from typing import Any

from ...schemas.base import Schema

FORMAT_VERSION = 2

WINDOW_KEYS = ("first_row", "last_row")


class SegmentRecord(Schema):
    """One folder of rows, which is never changed once it is written."""

    name: str
    first: int
    """The number of its first row."""
    stored: int
    removed: int = 0
    """How many of the stored rows have been removed since."""
    probes: int | None = None
    """How many inverted lists a query scans. None if the hashes are not in lists."""

    @property
    def rows(self) -> int:
        """Those that can be found."""
        return self.stored - self.removed


class IndexRecord(Schema):
    """The content of `index.json`. Format 1 has none of the fields after `bits`."""

    format_version: int = FORMAT_VERSION
    name: str
    version: int
    digest: str
    """The name, version and digest of the model that made the index."""
    rows: int
    """Those that can be found, so without those that were removed."""
    bits: int
    next_row: int = 0
    """The number that the next row to be added gets."""
    keys: tuple[str, ...] = ()
    """The columns that name a row: its id, and a window's first and last row."""
    segments: tuple[SegmentRecord, ...] = ()

    @classmethod
    def parse(cls, text: str | bytes) -> "IndexRecord":
        """Reads JSON. Raises `ValueError` for a format that is newer than this program."""
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"it has format {fields['format_version']} and needs a newer diabolo, since this "
                f"one reads up to {FORMAT_VERSION}"
            )
        return cls.model_validate(fields)

    @property
    def id_column(self) -> str | None:
        """The name of the rows' ids, if they have any."""
        return next((key for key in self.keys if key not in WINDOW_KEYS), None)

    @property
    def has_digests(self) -> bool:
        """Without them, copies cannot be told from other rows with the same hash."""
        return self.format_version > 1

    def summary(self) -> dict[str, Any]:
        """The fields that commands print and that a server tells its callers."""
        return self.model_dump(exclude={"next_row", "keys", "segments"})
