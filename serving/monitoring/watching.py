"""Reads lines of CSV or JSON as they come."""

import csv
import json
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...readers import limits
from ...readers.batching.alignment import align
from ...readers.cells import values
from ...readers.column_names import column_names, match, quote
from ...readers.frame import Frame
from ...readers.series.long_table import steps_of
from ...schemas.dataset import Dataset
from ...schemas.errors import InputError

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


class LineReader:
    """The first line is a CSV header, or else each is a JSON object.

    What cannot be read is passed to `on_error`, so that it costs no other point its answer.
    """

    def __init__(self, dataset: Dataset, on_error: Callable[[str], None]) -> None:
        self._dataset, self._on_error = dataset, on_error
        self._header: list[str] = []
        self._separator, self._rows, self._heard = "", 0, time.monotonic()
        self.is_json = False

    @property
    def idle_seconds(self) -> float:
        """Since the last line."""
        return time.monotonic() - self._heard

    def frames(self, lines: list[bytes]) -> list[Frame]:
        """The rows among these lines that can be scored, in order."""
        encoding = self._dataset.reading.encoding or "utf-8-sig"
        texts = [text for line in lines if (text := line.decode(encoding, "replace")).strip()]
        if texts and not (self._header or self.is_json):
            self.is_json = texts[0].lstrip().startswith("{")
            if not self.is_json:
                self._read_header(texts.pop(0))
        records, numbers = [], []
        for number, text in enumerate(texts, self._rows + 1):
            try:
                records.append(self._from_json(text) if self.is_json else self._from_csv(text))
                numbers.append(number)
            except InputError as error:
                self._on_error(f"Row {number:,} is left out. {error}")
        if texts:
            self._rows, self._heard = self._rows + len(texts), time.monotonic()
        return [self._readable(records, np.array(numbers))] if records else []

    def _readable(self, records: list[dict[str, Any]], numbers: np.ndarray) -> Frame:
        """A sensor's bad cell is an empty one. A row with no time or entity is left out."""
        reading, sensors = self._dataset.reading, self._dataset.input_columns
        given = list(dict.fromkeys(key for record in records for key in record))
        needed = [*sensors, *filter(None, (reading.sequence, reading.order_by))]
        names = [*given, *(name for name in needed if name not in match(needed, given))]
        columns = {n: np.fromiter((r.get(n) for r in records), object, len(records)) for n in names}
        frame = align(Frame(columns, source="the input"), self._dataset)[0]
        for name in sensors:
            cells = values.strings(frame.columns[name])
            distinct = np.array(list(dict.fromkeys(cells)), object)
            read = partial(values.numbers, name=name, dataset=self._dataset)
            for bad in distinct[_refused(Frame({name: distinct}), read)]:
                row = numbers[(cells == bad).argmax()]
                self._on_error(f"{quote(bad)} in column {name!r}, row {row:,}, is taken as empty.")
                frame.columns[name] = cells = np.where(cells == bad, "", cells)
        place = partial(steps_of, dataset=self._dataset, training=False, with_values=False)
        for row in (placeless := _refused(frame, place)):
            self._on_error(f"Row {numbers[row]:,} is left out. It has no valid time or entity.")
        return frame.where(~np.isin(np.arange(len(frame)), placeless))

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

    def _from_csv(self, text: str) -> dict[str, Any]:
        try:
            [cells] = csv.reader([text], delimiter=self._separator)
            return dict(zip(self._header, cells, strict=True))
        except (csv.Error, ValueError):
            raise InputError(f"It does not have the header's {len(self._header)} cells.") from None

    def _from_json(self, text: str) -> dict[str, Any]:
        try:
            return dict(json.loads(text).items())
        except (ValueError, AttributeError, RecursionError):
            raise InputError("It is not a JSON object.") from None


def _refused(frame: Frame, read: Callable[[Frame], Any]) -> list[int]:
    """The rows that `read` raises an error for, found by halving."""
    try:
        read(frame)
        return []
    except InputError:
        if (half := len(frame) // 2) == 0:
            return [0]
        later = _refused(frame.rows(half, len(frame)), read)
        return _refused(frame.rows(0, half), read) + [half + row for row in later]
