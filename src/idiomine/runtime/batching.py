"""Batching of a stream by the total size of its items."""

from collections.abc import Callable, Iterable, Iterator


def batch_by_size[Item](items: Iterable[Item], get_size: Callable[[Item], int], min_size: int) -> Iterator[list[Item]]:
    """Yield lists that each end with the item that brings their total size to `min_size`. The last may be smaller."""
    batch, batch_size = [], 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= min_size:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
