"""A picture's patches, by the region that they lie in."""

from collections.abc import Callable, Sequence
from typing import Any

from keras import ops

from ...schemas.results.encoders import REGION

Patches = Callable[[Any], Sequence[Any]]
"""Takes pictures [n, height, width, channels] from 0 to 255, and gives a grid of features for each
scale, [n, rows, columns, features], the finest first. The last grid's sides divide the others'."""

PATCH, STRIDE = 8, 4


def pixel_patches(pictures: Any) -> list[Any]:
    """Overlapping squares of pixels, at the picture's full size, at a half and at a quarter."""
    grids, pixels = [], pictures / 255
    for shrinkage in (1, 2, REGION // STRIDE):
        small = ops.average_pool(pixels, shrinkage, shrinkage)
        grids.append(
            ops.image.extract_patches(_padded(small, (PATCH - STRIDE) // 2), PATCH, STRIDE)
        )
    return grids


def with_neighbours(grid: Any) -> Any:
    """Averages each place with the eight around it, so that a small shift counts for less."""
    return ops.average_pool(_padded(grid, 1), 3, 1)


def by_region(grid: Any, regions: tuple[int, int]) -> Any:
    """Takes [n, rows, columns, features], and gives [regions, n, patches in one, features]."""
    (down, across), (rows, columns, features) = regions, grid.shape[1:]
    cut = ops.reshape(grid, (-1, down, rows // down, across, columns // across, features))
    shape = down * across, -1, rows * columns // (down * across), features
    return ops.reshape(ops.transpose(cut, (1, 3, 0, 2, 4, 5)), shape)


def as_grid(values: Any, regions: tuple[int, int], sides: tuple[int, int]) -> Any:
    """Takes [regions, n, patches in one], and gives [n, rows, columns]."""
    down, across = regions
    cut = ops.reshape(values, (down, across, -1, sides[0] // down, sides[1] // across))
    return ops.reshape(ops.transpose(cut, (2, 0, 3, 1, 4)), (-1, *sides))


def _padded(grid: Any, margin: int) -> Any:
    return ops.pad(grid, [(0, 0), (margin, margin), (margin, margin), (0, 0)], "symmetric")
