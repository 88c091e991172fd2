import numpy as np
import pytest

from diabolo.readers.cells.images import png
from diabolo.readers.writing.maps import heat_map

WHITE = np.full((40, 80, 3), 255, np.uint8)


@pytest.mark.parametrize("picture", [WHITE, WHITE[..., 0], png(WHITE)], ids=["rgb", "grey", "file"])
def test_the_hottest_patch_is_the_brightest_even_on_white(picture):
    heat = np.zeros((4, 8), np.float32)
    heat[1, 6], heat[3, 0] = 9, 5
    brightness = heat_map(picture, heat).sum(axis=2)
    assert brightness.shape == (40, 80)
    assert [at // 10 for at in np.unravel_index(brightness.argmax(), (40, 80))] == [1, 6]


def test_a_missing_picture_still_gets_a_map():
    assert heat_map(b"", np.zeros((4, 8), np.float32)).shape == (4, 8, 3)
