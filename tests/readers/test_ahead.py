import threading

import pytest

from diabolo.readers.sources.sharding import prefetch


def test_only_the_next_item_is_made_while_one_is_in_use():
    made, second = [], threading.Event()

    def items():
        for number in range(4):
            made.append(number)
            if number == 1:
                second.set()
            yield number

    reading = prefetch(items())
    assert (next(reading), second.wait(60), made) == (0, True, [0, 1])
    assert list(reading) == [1, 2, 3]


def test_an_error_comes_after_the_items_before_it():
    reading = prefetch(1 // number for number in (1, 1, 0))
    assert [next(reading), next(reading)] == [1, 1]
    with pytest.raises(ZeroDivisionError):
        next(reading)
