"""Finds and reads image files, and makes them upright, opaque and 8 bits deep."""

import io
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from ...schemas.dataset import MISSING_TOKENS, Dataset
from ...schemas.errors import AmbiguousInputError, InputError
from .. import limits
from ..column_names import itemized
from ..frame import Frame
from ..sources import archives
from ..sources.files import READ_ERRORS, head, is_file, open_seekable, size_of
from .values import is_numeric

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
MODEL_PIXELS = 128 * 128
"""Larger pictures are scaled down to this area."""


IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


class BrokenImageError(InputError):
    """One image cannot be read."""


def encoded(frame: Frame, name: str) -> np.ndarray:
    """A column of images as PNG or JPEG bytes. A file that needs no change is passed on."""
    result = np.full(len(frame), b"", object)
    for index, source in image_sources(frame, name):
        with _opened(source, frame.place(name, index)) as image:
            if _is_normalized(image):
                _decode(image)
                result[index] = source if isinstance(source, bytes) else head(source, -1)
            else:
                result[index] = png(_normalized(image))
    return result


def files_per_batch(frame: Frame, name: str) -> int:
    """How many of these images fit in a batch, which holds each file whole."""
    sizes = [1]
    for _, source in image_sources(frame, name):
        with suppress(OSError, ValueError):  # Reading it will name the fault.
            sizes.append(len(source) if isinstance(source, bytes) else size_of(source))
    return int(np.clip(4 * limits.BATCH_BYTES // max(sizes), 1, limits.BATCH_IMAGE_FILES))


def common_shape(frames: Iterable[Frame], name: str) -> tuple[int, int, int]:
    """The model's (height, width, channels): the median size, capped, in colour if any file is."""
    sizes: Counter[tuple[int, int]] = Counter()
    channels = 1
    for frame in frames:
        for index, source in image_sources(frame, name):
            with _opened(source, frame.place(name, index)) as image:
                is_turned = _orientation(image) > 4
                sizes[image.size if is_turned else (image.height, image.width)] += 1
                channels = channels if _is_grey(image) else 3
                _decode(image)
    if not sizes:
        raise InputError(f"No image of {name!r} can be read. Replace them, or leave it out.")
    height, width = np.median(list(sizes.elements()), axis=0)
    scale = min(1, math.sqrt(MODEL_PIXELS / (height * width)))
    return max(1, round(height * scale)), max(1, round(width * scale)), channels


def broken_images(frame: Frame, name: str) -> dict[int, str]:
    """Why each image that cannot be read is broken, by its row."""
    found = {}
    for index, source in image_sources(frame, name):
        try:
            with _opened(source, frame.place(name, index)) as image:
                _decode(image)
        except BrokenImageError as error:
            found[index] = str(error)
    return found


def check_all(frames: Iterable[Frame], dataset: Dataset, remedy: dict[str, Any]) -> None:
    """Raises one error that names every broken image. `remedy` has the settings to skip them."""
    names = [feature.name for feature in dataset.features if feature.from_files]
    by_column = (broken_images(frame, name) for frame in frames for name in names)
    if found := [why for broken in by_column for why in broken.values()]:
        count = f"{len(found):,} images" if len(found) > 1 else "One image"
        advice = " --skip-broken leaves such rows out." if remedy else ""
        raise AmbiguousInputError(
            itemized(f"{count} cannot be read.{advice}", found), remedy
        ) from None


def is_image(data: bytes) -> bool:
    """Whether the bytes start as a PNG or JPEG file does."""
    return data.startswith((b"\x89PNG", b"\xff\xd8\xff"))


def png(pixels: Image.Image | np.ndarray, texts: Mapping[str, str] | None = None) -> bytes:
    """Encodes uint8 [height, width, channels] or a Pillow image, with `texts` as text chunks."""
    if isinstance(pixels, np.ndarray):
        pixels = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    file, chunks = io.BytesIO(), PngImagePlugin.PngInfo()
    for key, text in (texts or {}).items():
        chunks.add_text(key, text)
    pixels.save(file, "PNG", compress_level=1, pnginfo=chunks)
    return file.getvalue()


@contextmanager
def _opened(source: Path | bytes, place: str) -> Iterator[Image.Image]:
    what = f"The image in {place}" if isinstance(source, bytes) else f"The image {source}"
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else open_seekable(source)
        with file, Image.open(file, formats=FORMATS) as image:
            pixels = image.width * image.height
            limits.check(f"{what}, in pixels,", pixels, limits.IMAGE_PIXELS, "Scale it down.")
            yield image
    except InputError as error:
        raise BrokenImageError(error) from None
    except (FileNotFoundError, NotADirectoryError):
        message = f"{what}, named in {place}, does not exist. Correct the path."
        raise BrokenImageError(message) from None
    except (*READ_ERRORS, SyntaxError, Image.DecompressionBombError) as error:
        cause = " as an image" if isinstance(error, UnidentifiedImageError) else f": {error}"
        raise BrokenImageError(f"{what} cannot be read{cause}. Replace or remove it.") from None


def _decode(image: Image.Image) -> None:
    image.draft(None, (1, 1))  # A JPEG then decodes at an eighth of its size.
    image.load()


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA", "F") or image.mode.startswith("I")


def _is_normalized(image: Image.Image) -> bool:
    is_plain = image.mode in ("L", "RGB") and not image.has_transparency_data
    return image.format in ("PNG", "JPEG") and is_plain and _orientation(image) <= 1


def _normalized(image: Image.Image) -> Image.Image:
    mode = "L" if _is_grey(image) else "RGB"
    image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        white = 1 if image.mode == "F" else 65_535
        scaled = np.nan_to_num(np.asarray(image, np.float32) * (255 / white))
        return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert(mode)


def image_sources(frame: Frame, name: str) -> Iterator[tuple[int, Path | bytes]]:
    """Yields the row, and the file or its contents, of each cell that is not missing."""
    if name not in frame.columns or is_numeric(column := frame.columns[name]):
        return
    locator = Locator()
    for index, cell in enumerate(column.tolist()):
        if isinstance(cell, str | os.PathLike) and str(cell).strip().lower() not in MISSING_TOKENS:
            yield index, locator.locate(str(cell), frame.origin(index).path)
        elif isinstance(cell, bytes) and cell:
            yield index, cell


class Locator:
    """Finds the files that a table's cells name."""

    def __init__(self) -> None:
        self._subfolders: dict[Path, list[Path]] = {}

    def locate(self, cell: str, table: Path) -> Path:
        """Looks in the table's folder, the current folder, and then the table's subfolders."""
        path = Path(cell.strip().replace("\\", "/"))
        beside = table.parent / path.as_posix()
        if is_file(beside):
            return beside
        if is_file(path):
            return path
        if table.parent not in self._subfolders:
            self._subfolders[table.parent] = _subfolders(table.parent)
        folders = [f for f in self._subfolders[table.parent] if is_file(f / path.as_posix())]
        # `1.png` of `train.csv` is the one in `train`, though `test` has one too.
        folders = [folder for folder in folders if table.stem in folder.name] or folders
        return folders[0] / path.as_posix() if len(folders) == 1 else beside


def _subfolders(folder: Path) -> list[Path]:
    if (zipped := archives.folders_in(folder)) is not None:
        return zipped
    with suppress(OSError):
        return [path for path in folder.iterdir() if not path.suffix and path.is_dir()]
    return []
