from itertools import count, islice

from hypothesis import given
from hypothesis import strategies as st

from idiomine.runtime.batching import batch_by_size
from idiomine.runtime.parallel import map_ordered


def test_map_ordered_keeps_order_and_reads_a_bounded_prefix():
    numbers = count()
    assert list(islice(map_ordered(lambda number: number * number, numbers, 3), 20)) == [n * n for n in range(20)]
    assert next(numbers) <= 20 + 2 * 3 + 1


@given(st.lists(st.text(max_size=5)), st.integers(1, 10))
def test_batches_are_minimal_and_concatenate_to_the_input(items, min_size):
    batches = list(batch_by_size(items, len, min_size))
    assert [item for batch in batches for item in batch] == items
    assert all(len("".join(batch)) >= min_size for batch in batches[:-1])
    assert all(batch and len("".join(batch[:-1])) < min_size for batch in batches)
