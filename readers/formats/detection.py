"""Detects a file's format. Its content decides, since names mislead."""

import re
import zipfile
from pathlib import Path
from types import ModuleType

from ...schemas.errors import InputError
from ..frame import ReadHints
from ..sources import archives
from ..sources.files import detect_encoding, head, open_seekable, read_errors, suffix
from . import arff, array_files, json_records, libsvm, logs, npy, parquet, tfrecord
from .tables import delimited, workbook

SNIFFED_BYTES = 64 << 10

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSED = r"(\.(gz|bz2|xz))?$"
_COMMON_NAME = re.compile(
    r"(\.(csv|tsv|tab|psv|data|dat|jsonl|ndjson|parquet|pq|xls[xm]?|ods|np[yz]|idx\d?)|[-.]ubyte"
    rf"|\.tfrecords?(-\d+-of-\d+)?){_COMPRESSED}",
    re.IGNORECASE,
)
_RARE_NAME = re.compile(rf"\.(arff|mat|(lib)?svm(light)?|feather|arrow){_COMPRESSED}", re.I)

_AS_TABLE = "Save the table as CSV or Parquet."
_AS_ARRAY = "Save the numbers as .npy, or as CSV."
_UNPACK = "Unpack it, or make a zip of it."
_UNSUPPORTED_BINARY = {
    rb"RIFF....WAVE": ("a WAV sound file", _AS_ARRAY),
    rb"fLaC\0|OggS\0|ID3[\x02-\x04]": ("a FLAC, Ogg or MP3 sound file", _AS_ARRAY),
    rb"....ftyp(hei[cx]|mif1|avif)": ("a HEIC or AVIF image", "Save it as PNG or JPEG."),
    rb"\0...ftyp|RIFF....AVI |\x1aE\xdf\xa3": ("a video", "Save its frames as images."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("an image", "Give it a name such as .png or .jpg."),
    rb".{128}DICM": ("a DICOM image", "Save it as PNG."),
    rb"MATLAB 7\.3": ("a MATLAB 7.3 file, which is HDF5", "Save it with -v7."),
    rb"\x89HDF": ("an HDF5 file", _AS_ARRAY),
    rb"CDF[\x01\x02\x05]": ("a NetCDF file", _AS_ARRAY),
    rb"SIMPLE  = ": ("a FITS file", _AS_ARRAY),
    rb"\x80[\x02-\x05]": ("a Python pickle, which is never loaded", _AS_TABLE),
    rb"SQLite format 3\0": ("a SQLite database", 'Give "sqlite:///{path}?query=SELECT ...".'),
    rb".{8}DUCK[^ -~]": ("a DuckDB database", _AS_TABLE),
    rb"Obj\x01": ("an Avro file", _AS_TABLE),
    rb"ORC[\0-\x08\x0a-\x1f](?=.*\0)": ("an ORC file", _AS_TABLE),
    rb"RD[XAB][23]\n|X\n\0\0\0": ("an R data file", _AS_TABLE),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": ("a Stata file", _AS_TABLE),
    rb"\$FL[23]@": ("an SPSS file", _AS_TABLE),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": ("a SAS file", _AS_TABLE),
    rb"([ -~]*\x01[ -~\x01]*\n){2}": ("a Hive text table, separated by Ctrl-A", _AS_TABLE),
    rb"%PDF-": ("a PDF document", _AS_TABLE),
    rb".{257}ustar[\0 ]": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18": ("compressed with Zstandard or LZ4", _UNPACK),
}
_UNSUPPORTED_TEXT = {
    r"version https://git-lfs": ("a Git LFS pointer, not the data", "Run `git lfs pull`."),
    r"(?i:(<\?xml[^>]*>\s*)?<(!doctype html|html|table|head|meta)\b)": ("an HTML page", _AS_TABLE),
    r"<\?xml|<(\w[\w:.-]*)[^<>]*>\s*<\w": ("an XML document", _AS_TABLE),
    r"%%MatrixMarket": ("a Matrix Market file", "Save it with scipy.sparse.save_npz."),
    r"\{\\rtf": ("an RTF document", _AS_TABLE),
    r"(#.*\n\s*)*@(?i:problemname)": ("an sktime .ts file", _AS_ARRAY),
    r"((--|/\*|SET |PRAGMA |BEGIN|DROP ).*\n\s*)*(CREATE TABLE|INSERT INTO) ": (
        "a SQL dump",
        "Load it into a database, and give a query.",
    ),
    r">\S.*\s+[A-Z*-]{20,}\s*\n": ("a FASTA file", _AS_TABLE),
    r"(---\s+)?(\w+:\s+)?- +\w+:( .*)?\s*\n +\w+:\s": ("a YAML file", "Save it as JSON."),
    r"\[?\{'[^'\n]*': ": ("printed Python objects, which are not JSON", "Save them as JSON."),
}
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_LIBSVM_LINE = re.compile(rf"{_NUMBER}(?:,{_NUMBER})*(?:\s+qid:\d+)?(?:\s+\d+:{_NUMBER})*\s*(#.*)?")
_JSON = re.compile(r'\{\s*["}]|\[\s*[{\]]|\[\s*\[|\[\s*\n|\[\s*[-\d"](?=.*,).*\]\s*(\n|$)')
_ARFF = re.compile(r"(%.*\n\s*)*@relation\s", re.IGNORECASE)


def has_common_name(path: Path) -> bool:
    """Whether the name is that of a table or an array."""
    return _COMMON_NAME.search(path.name) is not None


def has_rare_name(path: Path) -> bool:
    """Whether the suffix is of a format that often repeats a CSV file beside it, as ARFF does."""
    return _RARE_NAME.search(path.name) is not None


def detect(path: Path, hints: ReadHints) -> tuple[ModuleType, str]:
    """The module that reads the file, and its encoding if it is text.

    Raises:
        InputError: The format is not one that diabolo reads. The message names it if it can.
    """
    start = head(path, SNIFFED_BYTES)
    if binary := _binary_format(path, start):
        return binary, ""
    for pattern, (name, advice) in _UNSUPPORTED_BINARY.items():
        if re.match(pattern, start, re.DOTALL):
            raise _unsupported(path, name, advice)
    encoding = detect_encoding(path, hints.encoding)
    text = start.decode(encoding, "ignore").lstrip()
    reader = _text_format(text, path)
    if hints.kind == "text" and reader is not json_records:
        return delimited, encoding
    for pattern, (name, advice) in _UNSUPPORTED_TEXT.items() if reader is delimited else ():
        if re.match(pattern, text):
            raise _unsupported(path, name, f"{advice} If each line is a text, add --kind text.")
    return reader, encoding


def holds_rows(path: Path, hints: ReadHints) -> bool:
    """Whether a text file holds records or a table, and so is not one document."""
    encoding = detect_encoding(path, hints.encoding)
    text = head(path, SNIFFED_BYTES).decode(encoding, "ignore").lstrip()
    return _text_format(text, path) is not delimited or delimited.is_table(path, encoding, hints)


def is_zip_of_files(path: Path) -> bool:
    """Whether the file is a zip to read as a folder. Workbooks and `.npz` files are zips too."""
    with read_errors(path):
        is_zip = not archives.member(path) and head(path, 4) in _ZIP_MAGIC
        return is_zip and _zip_format(path) is archives


def _binary_format(path: Path, start: bytes) -> ModuleType | None:
    if (start.startswith(b"PAR1") and b"\0" in start) or start.startswith(parquet.FEATHER_MAGIC):
        return parquet
    if tfrecord.is_tfrecord(start[:12]):
        return tfrecord
    is_matlab_4 = suffix(path) == ".mat" and start[2:4] == b"\0\0"
    if npy.is_array_file(start) or start.startswith(b"MATLAB 5.0") or is_matlab_4:
        return array_files
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return workbook
    reader = _zip_format(path) if start.startswith(_ZIP_MAGIC) else None
    if reader is archives:
        raise _unsupported(path, "a zip among other files or within a zip", "Unpack it.")
    return reader


def _zip_format(path: Path) -> ModuleType:
    with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    if "content.xml" in names or any(name.startswith("xl/workbook.") for name in names):
        return workbook
    if "[Content_Types].xml" in names:
        raise _unsupported(path, "a Word or PowerPoint document", _AS_TABLE)
    if any(name.endswith("/data.pkl") for name in names):
        raise _unsupported(path, "a PyTorch file, whose pickles are never loaded", _AS_ARRAY)
    are_arrays = bool(names) and all(name.endswith(".npy") for name in names)
    return array_files if are_arrays and suffix(path) != ".zip" else archives


def _text_format(text: str, path: Path) -> ModuleType:
    if _JSON.match(text) and (text[0] == "{" or "\t" not in text.partition("\n")[0]):
        return json_records
    if re.match(r"[{\[](?!\{?')", text) and suffix(path) in (".json", ".jsonl", ".ndjson"):
        return json_records  # If it is damaged, reading it will say where.
    if _ARFF.match(text) or (text.startswith("%") and suffix(path) == ".arff"):
        return arff
    if ":" not in text and "=" not in text:
        return delimited
    lines = text.splitlines()
    # The last line may be cut short.
    lines = [line for line in lines[:-1] or lines if line.strip() and line[0] != "#"][:50]
    if len(text) > SNIFFED_BYTES / 2 and "\n" not in text:
        lines = [text.rpartition(" ")[0]]
    if _are_libsvm(lines):
        return libsvm
    return logs if logs.parser_of(lines) else delimited


def _are_libsvm(lines: list[str]) -> bool:
    """A line such as `3 12:30` fits the pattern, but is a number and a time."""
    if not all(_LIBSVM_LINE.fullmatch(line.strip()) for line in lines):
        return False
    pairs = [word for line in lines for word in line.split() if ":" in word]
    return not all(re.fullmatch(r"[012]?\d:[0-5]\d", pair) for pair in pairs)


def _unsupported(path: Path, name: str, advice: str) -> InputError:
    return InputError(f"{path} is {name}. diabolo does not read it. {advice.format(path=path)}")
