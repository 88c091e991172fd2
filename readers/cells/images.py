"""Image files, made upright, opaque and 8 bits deep."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from ...schemas.dataset import Dataset
from ...schemas.errors import DoubtError, InputError
from .. import limits
from ..frame import Frame
from ..names import itemized
from ..sources.files import DAMAGE, open_seekable, size_of
from .image_paths import sources
from .values import is_numeric

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
MODEL_PIXELS = 128 * 128
"""Larger pictures are scaled down to this area."""


class BrokenImageError(InputError):
    """One image cannot be read."""


def encoded(frame: Frame, name: str) -> np.ndarray:
    """PNG or JPEG bytes. A file that needs no change is passed on as it is."""
    result = np.full(len(frame), b"", object)
    for index, source in enumerate(sources(frame, name)):
        if source:
            with _opened(source, frame.place(name, index)) as image:
                if _is_ready(image):
                    _check_whole(image)
                    result[index] = source if isinstance(source, bytes) else _contents(source)
                else:
                    result[index] = png(_plain(image))
    return result


def files_per_batch(frame: Frame, name: str) -> int:
    """Files travel whole, so that a batch of photographs must have fewer than one of icons."""
    sizes = [1]
    for source in filter(None, () if is_numeric(frame.columns[name]) else sources(frame, name)):
        with suppress(OSError, ValueError):  # Reading it will name the fault.
            sizes.append(len(source) if isinstance(source, bytes) else size_of(source))
    return int(np.clip(4 * limits.BATCH_BYTES // max(sizes), 1, limits.BATCH_IMAGE_FILES))


def common_shape(frames: Iterable[Frame], name: str) -> tuple[int, int, int]:
    """The median height and width, within the cap. Colour if any picture has it."""
    sizes: Counter[tuple[int, int]] = Counter()
    channels = 1
    for frame in frames:
        for index, source in enumerate(sources(frame, name) if name in frame.columns else ()):
            if source:
                with _opened(source, frame.place(name, index)) as image:
                    is_turned = _orientation(image) > 4
                    sizes[image.size if is_turned else (image.height, image.width)] += 1
                    channels = channels if _is_grey(image) else 3
                    _check_whole(image)
    if not sizes:
        raise InputError(f"No image of {name!r} can be read. Replace them, or leave it out.")
    height, width = np.median(list(sizes.elements()), axis=0)
    scale = min(1, math.sqrt(MODEL_PIXELS / (height * width)))
    return max(1, round(height * scale)), max(1, round(width * scale)), channels


def faults(frame: Frame, name: str) -> dict[int, str]:
    """By row, why its image cannot be read."""
    found = {}
    is_named = name in frame.columns and not is_numeric(frame.columns[name])
    for index, source in enumerate(sources(frame, name) if is_named else ()):
        try:
            if source:
                with _opened(source, frame.place(name, index)) as image:
                    _check_whole(image)
        except BrokenImageError as error:
            found[index] = str(error)
    return found


def check_all(frames: Iterable[Frame], dataset: Dataset, remedy: dict[str, Any]) -> None:
    """Names every broken image in one message. `remedy` has the settings that would go on."""
    names = [feature.name for feature in dataset.features if feature.from_files]
    found = [why for frame in frames for name in names for why in faults(frame, name).values()]
    if found:
        count = f"{len(found):,} images" if len(found) > 1 else "One image"
        advice = " --skip-broken leaves such rows out." if remedy else ""
        raise DoubtError(itemized(f"{count} cannot be read.{advice}", found), remedy) from None


def is_image(data: bytes) -> bool:
    return data.startswith((b"\x89PNG", b"\xff\xd8\xff"))


def png(pixels: Image.Image | np.ndarray, texts: Mapping[str, str] | None = None) -> bytes:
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
        raise BrokenImageError(
            f"{what}, named in {place}, does not exist. Correct the path."
        ) from None
    except UnidentifiedImageError:
        raise BrokenImageError(
            f"{what} cannot be read as an image. Replace or remove it."
        ) from None
    except (*DAMAGE, SyntaxError, Image.DecompressionBombError) as error:
        raise BrokenImageError(f"{what} cannot be read: {error}. Replace or remove it.") from None


def _contents(path: Path) -> bytes:
    with open_seekable(path) as file:
        return file.read()


def _check_whole(image: Image.Image) -> None:
    image.draft(None, (1, 1))  # A JPEG then decodes at an eighth of its size.
    image.load()


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA", "F") or image.mode.startswith("I")


def _is_ready(image: Image.Image) -> bool:
    is_plain = image.mode in ("L", "RGB") and not image.has_transparency_data
    return image.format in ("PNG", "JPEG") and is_plain and _orientation(image) <= 1


def _plain(image: Image.Image) -> Image.Image:
    mode = "L" if _is_grey(image) else "RGB"
    image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        white = 1 if image.mode == "F" else 65_535
        scaled = np.nan_to_num(np.asarray(image, np.float32) * (255 / white))
        return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert(mode)
