"""Converts the columns of an aligned frame to raw tensors, for each kind of feature."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset, Feature, RawTensor
from ...schemas.errors import InputError
from .. import limits
from ..batch import Batch
from ..cells import categories, values
from ..column_names import itemized, quote
from ..frame import Frame
from ..splitting import splits


def batches(frames: Iterable[Frame], dataset: Dataset, training: bool) -> Iterator[Batch]:
    """Converts aligned frames, with one example in each row, to batches of bounded size."""
    cells = sum(int(np.prod(feature.shape)) for feature in dataset.features)
    for frame in frames:
        size = limits.batch_rows(cells)
        for feature in filter(lambda feature: feature.from_files, dataset.features):
            from ..cells import images

            size = min(size, images.files_per_batch(frame, feature.name))
        for start in range(0, len(frame), size):
            part = frame if len(frame) <= size else frame.rows(start, start + size)
            yield with_roles(tensors(part, dataset), part, dataset, training)


def tensors(frame: Frame, dataset: Dataset) -> dict[str, np.ndarray]:
    """The raw tensors of an aligned frame, as `dataset.tensors` describes them."""
    if dataset.sequence:
        return _sequences(frame, dataset.sequence, dataset)
    try:
        return {name: _tensor(frame, tensor, dataset) for name, tensor in dataset.tensors.items()}
    except InputError:
        _check_all_numbers(frame, dataset)
        raise


def _check_all_numbers(frame: Frame, dataset: Dataset) -> None:
    """Raises one error for all the columns with invalid numbers, if there are several."""
    errors = []
    for name in (feature.name for feature in dataset.features if feature.is_number):
        try:
            values.numbers(frame, name, dataset)
        except InputError as error:
            errors.append(str(error))
    if len(errors) > 1:
        raise InputError(itemized(f"{len(errors):,} columns cannot be read.", errors)) from None


def with_roles(
    tensors: dict[str, np.ndarray], frame: Frame, dataset: Dataset, training: bool
) -> Batch:
    """A batch of these tensors, with the frame's ids, labels, groups and given splits.

    To train on, an infinity is a missing cell.
    """
    if training:
        tensors = {name: values.finite(cells) for name, cells in tensors.items()}
    columns = {role: frame.columns[name] for role, name in frame.roles.items()}
    kept = dataset.reading.not_missing
    return Batch(
        tensors,
        keys={frame.roles["id"]: values.identifiers(columns["id"])} if "id" in columns else {},
        labels=values.labels(columns["label"], kept) if "label" in columns else None,
        splits=splits.given_splits(frame) if training and "split_column" in columns else None,
        groups=values.labels(columns["group"], kept) if training and "group" in columns else None,
    )


def matrix(frame: Frame, names: Sequence[str], dataset: Dataset) -> np.ndarray:
    """These numeric columns as float32 [rows, columns], with NaN for missing cells."""
    columns = np.empty((len(names), len(frame)), np.float32)
    with np.errstate(over="ignore"):
        for index, name in enumerate(names):
            columns[index] = values.numbers(frame, name, dataset)
    return values.narrowed(columns.T, np.float32)


def check_length(feature: Feature, length: int, which: str) -> None:
    """Refuses a sequence with more steps than the model takes. `which` names it."""
    if length > (limit := limits.max_steps(feature)):
        other_ways = ", train on sequences that long, or use --model recursive"
        raise InputError(
            f"{which} has {length:,} steps, and the model takes at most {limit:,}. "
            f"Cut it yourself{'' if feature.any_length else other_ways}."
        )


def _tensor(frame: Frame, tensor: RawTensor, dataset: Dataset) -> np.ndarray:
    feature = tensor.features[0]
    if feature.position is not None:
        return matrix(frame, [feature.name for feature in tensor.features], dataset)
    convert = {"number": _numbers, "vector": _vectors, "image": _images}.get(feature.kind, _strings)
    return convert(frame, feature, dataset)


def _numbers(frame: Frame, feature: Feature, dataset: Dataset) -> np.ndarray:
    numbers = values.narrowed(values.numbers(frame, feature.name, dataset), feature.dtype)
    return values.finite(numbers) if feature.date else numbers


def _vectors(frame: Frame, feature: Feature, dataset: Dataset) -> np.ndarray:
    column = frame.columns[feature.name]
    if not (values.is_numeric(column) and column.shape[1:] == feature.shape):
        from ..cells import parsing

        column = parsing.parse_vectors(frame, feature.name, feature.shape[0])
    return values.narrowed(column, feature.dtype)


def _strings(frame: Frame, feature: Feature, dataset: Dataset) -> np.ndarray:
    codes = dataset.reading.spelling(feature.name).codes
    strings = categories.canonical_values(frame, feature.name, codes)
    return values.labels(strings) if feature.is_id else strings


def array_cells(frame: Frame, feature: Feature, dataset: Dataset) -> np.ndarray:
    """The images or sequences of a frame, from one column or from a column for each value."""
    if frame.kind or not dataset.reading.packed:
        return frame.columns[feature.name]
    return matrix(frame, dataset.reading.packed, dataset).reshape(len(frame), *feature.shape)


def _images(frame: Frame, feature: Feature, dataset: Dataset) -> np.ndarray:
    column = array_cells(frame, feature, dataset)
    if not (values.is_numeric(column) and column.ndim > 1):
        from ..cells import images

        return images.encoded(frame, feature.name)
    pixels = column if column.dtype == np.uint8 else _as_bytes(column, frame, dataset.reading.white)
    if (*pixels.shape[1:], 1)[:3] == (*feature.shape, 1)[:3] and pixels.ndim < 5:
        return np.ascontiguousarray(pixels).reshape(len(pixels), *feature.shape)
    if feature.from_files and pixels.shape[3:] in ((), (1,), (3,)) and pixels.ndim > 2:
        from ..cells import images

        return np.fromiter(map(images.png, pixels), object, len(pixels))
    raise _shape_error(frame, feature, pixels)


def white_level(pixels: np.ndarray) -> float:
    """The value that these pixels seem to use for white: 1, 255 or 65,535."""
    brightest = np.nanmax(pixels, initial=0)
    if brightest <= 1 and pixels.dtype.kind in "fb":
        return 1.0
    return 65_535.0 if brightest > 255 else 255.0


def _as_bytes(pixels: np.ndarray, frame: Frame, white: float | None) -> np.ndarray:
    # Fractions up to 1 mean that the pixels were divided by 255, whatever the training data did.
    if white is None or (white_level(pixels) == 1 and (pixels % 1 > 0).any()):
        white = white_level(pixels)
    scaled = np.round(pixels.astype(np.float32) * (255 / white))
    is_valid = (scaled >= 0) & (scaled <= 255)
    if not is_valid.all():
        where = tuple(np.argwhere(~is_valid)[0])
        raise InputError(
            f"Image {frame.start + where[0] + 1} of {frame.source} has the pixel "
            f"{quote(pixels[where])}. Scale pixels to lie from 0 to {white:g}."
        )
    return scaled.astype(np.uint8)


def _sequences(frame: Frame, feature: Feature, dataset: Dataset) -> dict[str, np.ndarray]:
    column = array_cells(frame, feature, dataset)
    steps = values.narrowed(column[..., None] if column.ndim == 2 else column, np.float32)
    if steps.shape[2:] != feature.shape[1:]:
        raise _shape_error(frame, feature, column)
    lengths = sequence_lengths(steps, frame)
    longest = int(lengths.max(initial=0))
    if len(frame):
        row = frame.start + int(lengths.argmax()) + 1
        check_length(feature, longest, f"Sequence {row} of {frame.source}")
    # A file's batches must all have one shape, so the array's own steps decide it.
    width = max(feature.shape[0], steps.shape[1] if feature.any_length else 0)
    padded = np.full((len(steps), width, feature.shape[1]), np.nan, np.float32)
    padded[:, :longest] = steps[:, :longest]
    padded[np.arange(width) >= lengths[:, None]] = np.nan
    return {SHARED: padded, LENGTH: lengths}


def sequence_lengths(steps: np.ndarray, frame: Frame) -> np.ndarray:
    """The length of each sequence in `steps`, which is [sequences, steps, channels].

    Unless the frame gives lengths, a sequence ends at its last step that has a value.
    """
    if "length" not in frame.roles:
        has_value = ~np.isnan(steps).all(axis=2)
        return (has_value * np.arange(1, steps.shape[1] + 1)).max(axis=1, initial=1)
    lengths = frame.columns[frame.roles["length"]]
    if not (values.is_numeric(lengths) and ((lengths >= 1) & (lengths <= steps.shape[1])).all()):
        raise InputError(f"Each length in {frame.source} must be from 1 to {steps.shape[1]}.")
    return lengths.astype(np.int64)


def _shape_error(frame: Frame, feature: Feature, column: np.ndarray) -> InputError:
    return InputError(
        f"Each {feature.kind} in {frame.source} has shape {column.shape[1:]}, and the model takes "
        f"{feature.shape}. Give an array whose first axis counts them."
    )
