import threading

import pytest

from emotion_perception.recordings.images.prefetch import prefetched


def test_items_come_in_order_and_then_the_error():
    items = prefetched(6 // number for number in (3, 2, 0))

    assert (next(items), next(items)) == (2, 3)
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_a_reader_that_stops_early_leaves_no_thread_and_one_item_read_ahead():
    source, before = iter(range(9)), set(threading.enumerate())
    items = prefetched(source)

    next(items)
    items.close()

    assert next(source) == 2
    assert set(threading.enumerate()) <= before
