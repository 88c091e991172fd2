"""Opens files, whatever their compression and text encoding, on a disk, in a store or in a zip."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import chardet

from ...schemas.errors import InputError
from ...storage import locations
from ...storage.locations import open_for_reading
from .. import limits
from . import archives

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
CODE_PAGES = {
    **dict.fromkeys(("cp1252", "cp932", "gb18030", "cp949"), 1),
    **dict.fromkeys(("cp1250", "cp1254", "cp1257"), 0.6),
    **dict.fromkeys(("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp950"), 0.2),
}
"""The code pages of Windows, each with a prior. Without one, chardet takes a Spanish or Norwegian
file with few accents for Central European or Baltic.
"""
ENCODING_SAMPLE = 4 << 20
READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
"""What libraries raise for a damaged or unreadable file."""
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def open_stored(path: Path) -> IO[bytes]:
    """Opens the file's bytes as they are stored, without decompressing them."""
    member = archives.member(path)
    return member.archive.open(member.info) if member else open_for_reading(path)


def is_file(path: Path) -> bool:
    """Whether the path names a file on a disk, in a store or in a zip."""
    return locations.is_file(path) or archives.member(path) is not None


def size_of(path: Path) -> int:
    """The file's size in bytes as it is stored."""
    member = archives.member(path)
    return member.info.file_size if member else path.stat().st_size


def is_seekable(path: Path) -> bool:
    """Whether any part of the content can be read without reading what comes before."""
    with open_stored(path) as file:
        return not (isinstance(file, zipfile.ZipExtFile) or _decompressor(file))


def suffix(path: Path) -> str:
    """The suffix in lower case, before that of any compression: `.csv` for `a.CSV.gz`."""
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower()))[1]


def open_bytes(path: Path) -> IO[bytes]:
    """Opens the file's content, decompressed, to read from start to end."""
    file = open_stored(path)
    if (decompressor := _decompressor(file)) is None:
        return file
    stream = decompressor(file)
    weakref.finalize(stream, file.close)
    return stream


def open_seekable(path: Path) -> IO[bytes]:
    """Opens the file's content for random access. A compressed file is held in memory."""
    if is_seekable(path):
        return open_for_reading(path)
    content = io.BytesIO()
    with open_bytes(path) as file:
        while content.write(file.read(1 << 20)):
            what = f"The unpacked size of {path}"
            limits.check(what, content.tell(), limits.WHOLE_BYTES, "Unpack it.")
    content.seek(0)
    return content


def _decompressor(file: IO[bytes]) -> Callable[[Any], Any] | None:
    start = cast(io.BufferedReader, file).peek(8)
    return next((open_ for magic, open_ in DECOMPRESSORS.items() if start.startswith(magic)), None)


def head(path: Path, size: int) -> bytes:
    """The first `size` bytes of the content."""
    with open_bytes(path) as file:
        return file.read(size)


def detect_encoding(path: Path, code_page: str | None) -> str:
    """The text encoding: Unicode, or else `code_page` or the likeliest one of Windows."""
    guesses = chardet.detect_all(
        head(path, ENCODING_SAMPLE),
        ignore_threshold=True,
        compat_names=False,
        max_bytes=ENCODING_SAMPLE,
        include_encodings=[*UNICODE, *([code_page] if code_page else CODE_PAGES)],
        no_match_encoding="utf-8",
    )
    best = max(guesses, key=lambda g: g["confidence"] * CODE_PAGES.get(g["encoding"] or "", 1))
    encoding = best["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is neither text nor a known format. Give CSV, TSV, JSON Lines, Parquet, xlsx, "
            "ARFF, libsvm, .npy, .npz, .mat, IDX, TFRecord, a zip, or a folder of images or texts."
        )
    return "utf-8" if encoding == "ascii" else encoding.lower()


def lines(file: IO[bytes], encoding: str, source: object) -> Iterator[str]:
    """Yields lines with their own line ends. One past the limit is refused as it is read."""
    with io.TextIOWrapper(file, encoding, newline="") as text:
        while line := text.readline(limits.ROW_BYTES + 1):
            if len(line) > limits.ROW_BYTES:
                what = f"The length of a line in {source}"
                limits.check(what, len(line), limits.ROW_BYTES, "Put each row on its own line.")
            yield line


def check_unpacked_size(path: Path, limit: int) -> None:
    """Refuses a format that is a zip, such as xlsx, if its members exceed the limit."""
    with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check(f"The unpacked size of {path}", size, limit, "Save it as .npy, CSV or Parquet.")


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    """Turns what libraries raise about a damaged file into an `InputError` that names it."""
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
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(
            f"Cannot read {path}: {cause}. Check that the file is whole and readable."
        ) from None


def sha256(file: IO[bytes]) -> bytes:
    """The digest of an open file, which is then closed."""
    digest = hashlib.sha256()
    with file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()
