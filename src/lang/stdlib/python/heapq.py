from __future__ import annotations

from itertools import islice as _islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    def heapify(heap: list[Any]) -> None: ...
    def heappop(heap: list[Any]) -> Any: ...
    def heapreplace(heap: list[Any], item: Any) -> Any: ...


def _best(n: int, iterable: Iterable[Any], key: Any, reverse: bool) -> list[Any]:
    """Sort a chunk at a time with the best so far, which is stable and needs memory only for `n` and the chunk."""
    items = iter(iterable)
    best: list[tuple[Any, Any]] = []
    while n > 0 and (chunk := list(_islice(items, max(n, 1024)))):
        best += zip(chunk if key is None else map(key, chunk), chunk)
        best = sorted(best, key=lambda pair: pair[0], reverse=reverse)[:n]
    return [item for _, item in best]


def nsmallest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    """The `n` smallest items, in order."""
    return _best(n, iterable, key, False)


def nlargest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    """The `n` largest items, from the largest down."""
    return _best(n, iterable, key, True)


class _Descending:
    def __init__(self, key: Any) -> None:
        self.key = key

    def __eq__(self, other: Any) -> Any:  # noqa: PYI032
        return self.key == other.key

    def __lt__(self, other: _Descending) -> Any:
        return other.key < self.key


def merge(*iterables: Iterable[Any], key: Any = None, reverse: bool = False) -> Iterator[Any]:
    """Merge sorted inputs lazily."""

    def entries(order: int, iterable: Iterable[Any]) -> Iterator[tuple[Any, int, Any]]:
        for item in iterable:
            rank = item if key is None else key(item)
            yield _Descending(rank) if reverse else rank, order, item

    sources = [entries(order, iterable) for order, iterable in enumerate(iterables)]
    heap = [entry for source in sources for entry in _islice(source, 1)]
    heapify(heap)
    while heap:
        _, order, item = heap[0]
        yield item
        if following := next(sources[order], None):
            heapreplace(heap, following)
        else:
            heappop(heap)
