"""Weka's and OpenML's ARFF, dense or sparse. Its header declares each column's type."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from ...schemas.errors import InputError
from .. import limits
from ..column_names import column_names
from ..frame import FileMetadata, Frame, ReadHints
from ..sources.files import lines, open_bytes
from .ranges import Span

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(.*)""", re.IGNORECASE)


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the file. A nominal attribute is a category."""
    import arff

    try:
        text = _plain_types(lines(open_bytes(path), encoding, path), path)
        file = arff.load(text, return_type=arff.DENSE_GEN)
        names = column_names(name for name, _ in file["attributes"])
        limits.check_columns(path, len(names))
        types = dict(zip(names, (kind for _, kind in file["attributes"]), strict=True))
        nominal = tuple(name for name, kind in types.items() if isinstance(kind, list))
        metadata = FileMetadata(strings=True, categories=nominal)
        rows = iter(file["data"])
        while batch := list(islice(rows, limits.batch_rows(4 * len(names)))):
            columns = {
                name: pa.array(cells, pa.float64() if kind == "NUMERIC" else pa.string())
                for (name, kind), cells in zip(types.items(), zip(*batch, strict=True), strict=True)
            }

            yield Frame(columns, metadata=metadata, read_as={"format": "ARFF"})
    except arff.ArffException as error:
        raise ValueError(f"it is ARFF, but: {str(error).replace(' at line -1', '')}") from None


def _plain_types(text: Iterable[str], path: Path) -> Iterator[str]:
    """The library knows neither dates nor KEEL's ranges and lists of inputs."""
    text = iter(text)
    for line in text:
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            if kind.lower().startswith("relational"):
                raise InputError(
                    f"{path} is ARFF with the relational attribute {name}, which diabolo does not "
                    "read. Save the sequences as .npy, or with a row for each step."
                )
            if not kind.startswith("{"):
                kind = "string" if kind.lower().startswith(("date", "string")) else "numeric"
            line = f"@attribute {name} {kind[: kind.rfind('}') + 1] or kind}"
        elif line.lstrip().lower().startswith("@relation"):
            line = "@relation data"
        yield "" if line.lower().startswith(("@input", "@output")) else line
        if line.lstrip().lower().startswith("@data"):
            break
    yield from text
