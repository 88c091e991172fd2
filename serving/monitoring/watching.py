"""Answers lines of CSV or JSON as they come."""

import csv
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson

from ...readers import limits
from ...readers.batch import Batch
from ...readers.column_names import column_names, match
from ...readers.frame import Frame
from ...readers.in_memory import as_frame
from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from .monitor import Monitor

READ_BYTES = 1 << 20
IDLE_SECONDS = 1
SEPARATORS = ",;\t|"


def arriving_lines(descriptor: int) -> Iterator[list[bytes]]:
    """Yields all the whole lines that have come, and an empty list for each second without any."""
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=4)

    def read() -> None:
        try:
            while chunk := os.read(descriptor, READ_BYTES):
                chunks.put(chunk)
        finally:
            chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    rest = b""
    while True:
        try:
            chunk = chunks.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            yield []
            continue
        if not chunk:
            yield [rest]
            return
        *lines, rest = (rest + chunk).replace(b"\r", b"\n").split(b"\n")
        limits.check("The length of a line", len(rest), limits.ROW_BYTES, "End each row's line.")
        yield lines


class Watcher:
    """Feeds lines to a monitor. The first is a CSV header, or else each is a JSON object.

    A line that cannot be read is passed to `on_error`, so that it costs no other point its answer.
    """

    def __init__(self, monitor: Monitor, dataset: Dataset, on_error: Callable[[str], None]) -> None:
        self._monitor, self._dataset, self._on_error = monitor, dataset, on_error
        self._header: list[str] = []
        self._separator, self._rows, self._heard = "", 0, time.monotonic()
        self.is_json = False

    @property
    def idle_seconds(self) -> float:
        """Since the last line."""
        return time.monotonic() - self._heard

    def answer(self, lines: list[bytes]) -> list[Batch]:
        """The answers to these lines, in order."""
        encoding = self._dataset.reading.encoding or "utf-8-sig"
        texts = [text for line in lines if (text := line.decode(encoding, "replace")).strip()]
        if texts and not (self._header or self.is_json):
            self.is_json = texts[0].lstrip().startswith("{")
            if not self.is_json:
                self._read_header(texts.pop(0))
        if not texts:
            return []
        first, self._rows, self._heard = self._rows, self._rows + len(texts), time.monotonic()
        return list(self._answered(texts, first))

    def _answered(self, texts: list[str], first: int) -> Iterator[Batch]:
        try:
            yield self._monitor.answer(self._frame(texts, first))
        except InputError as error:
            if (half := len(texts) // 2) == 0:
                self._on_error(f"Row {first + 1:,} is left out. {error}")
            else:
                yield from self._answered(texts[:half], first)
                yield from self._answered(texts[half:], first + half)

    def _read_header(self, line: str) -> None:
        reading = self._dataset.reading
        needed = [*self._dataset.input_columns, *filter(None, (reading.sequence, reading.order_by))]
        headers = {
            mark: column_names(next(csv.reader([line], delimiter=mark))) for mark in SEPARATORS
        }
        self._separator = max(headers, key=lambda mark: len(match(needed, headers[mark])))
        self._header = headers[self._separator]
        if absent := [name for name in needed if name not in match(needed, self._header)]:
            raise InputError(
                f"The first line names no column {absent[0]!r}. Begin with a header that names "
                f"{', '.join(needed)}, or send a JSON object on each line."
            )

    def _frame(self, texts: list[str], first: int) -> Frame:
        columns = self._from_json(texts) if self.is_json else self._from_csv(texts)
        frame = as_frame(columns, self._dataset)
        return Frame(frame.columns, source="the input", start=first)

    def _from_csv(self, texts: list[str]) -> dict[str, np.ndarray]:
        try:
            rows = list(csv.reader(texts, delimiter=self._separator))
        except csv.Error as error:
            raise InputError(f"It is not CSV: {error}.") from None
        if len(rows) != len(texts) or any(len(row) != len(self._header) for row in rows):
            raise InputError(f"It does not have the header's {len(self._header)} cells.")
        return dict(zip(self._header, np.array(rows, object).T, strict=True))

    def _from_json(self, texts: list[str]) -> dict[str, np.ndarray]:
        """A sensor that an object leaves out is an empty cell."""
        try:
            records: list[Any] = [dict(orjson.loads(text).items()) for text in texts]
        except (orjson.JSONDecodeError, AttributeError):
            raise InputError("It is not a JSON object.") from None
        given = list(dict.fromkeys(key for record in records for key in record))
        sensors = self._dataset.input_columns
        names = [*given, *(name for name in sensors if name not in match(sensors, given))]
        return {n: np.fromiter((r.get(n) for r in records), object, len(records)) for n in names}
