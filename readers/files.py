"""Opening files, whatever their compression and encoding."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from ..schemas.errors import InputError
from . import limits

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
CODE_PAGES = ("cp1252", "cp932", "gb18030", "cp949")
"""A few accents cannot tell one single-byte code page from another, so only one is tried."""
ENCODING_SAMPLE = 4 << 20


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")


def head(path: Path, size: int) -> bytes:
    with open_bytes(path) as file:
        return file.read(size)


def encoding_of(path: Path, code_page: str | None) -> str:
    encoding = chardet.detect(
        head(path, ENCODING_SAMPLE),
        max_bytes=ENCODING_SAMPLE,
        include_encodings=[*UNICODE, *([code_page] if code_page else CODE_PAGES)],
        no_match_encoding="utf-8",
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is neither text nor a known format. Give CSV, TSV, JSON Lines, Parquet, xlsx, "
            ".npy, .npz, IDX, TFRecord, or a folder of images or text files."
        )
    return "utf-8" if encoding == "ascii" else encoding.lower()


def lines(file: IO[bytes], encoding: str, source: object) -> Iterator[str]:
    """With their own line ends. A line past the limit is refused before it is read whole."""
    with io.TextIOWrapper(file, encoding, newline="") as text:
        while line := text.readline(limits.ROW_BYTES + 1):
            if len(line) > limits.ROW_BYTES:
                what = f"The length of a line in {source}"
                limits.check(what, len(line), limits.ROW_BYTES, "Put each row on its own line.")
            yield line


def check_unpacked_size(path: Path, limit: int) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check(f"The unpacked size of {path}", size, limit, "Save it as .npy, CSV or Parquet.")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns what libraries raise about a damaged file into a message that names it."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        raise InputError(
            f"{path} is not {error.encoding} throughout: see {near!r}. "
            "Save it as UTF-8, or name its code page with --encoding."
        ) from None
    except (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(
            f"Cannot read {path}: {cause}. Check that the file is whole and readable."
        ) from None
