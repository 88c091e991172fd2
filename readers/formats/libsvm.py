"""The sparse text of libsvm and SVMlight: a label, and then pairs such as `12:0.5`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..arrays import dense_parts
from ..frame import Frame, ReadHints
from ..sources.files import open_seekable
from .ranges import Span

_AS_WRITTEN: dict[str, Any] = {"zero_based": True, "multilabel": True}


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the file. Columns are named by its own indices, which all files of a set share."""
    from sklearn.datasets import load_svmlight_file

    with open_seekable(path) as file:
        try:
            matrix, labels, *_ = load_svmlight_file(file, **_AS_WRITTEN)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"it is libsvm, but: {error}") from None
    first = 0 if (matrix.indices == 0).any() else 1
    limits.check_columns(path, matrix.shape[1] - first)
    names = [f"feature_{index}" for index in range(first, matrix.shape[1])]
    written = np.array([",".join(f"{one:.15g}" for one in row) for row in labels], object)
    for rows, part in dense_parts(matrix):
        yield Frame(
            {**dict(zip(names, part.T[first:], strict=True)), "label": written[rows]},
            sparse=True,
            absent=0,
            array_shape=(len(names),),
            roles={"label": "label"},
            read_as={"format": "libsvm"},
        )
