"""Built-ins that loop or call back, in a form that the compiler can inline. The VM never runs these.

`owner_name` stands for that function or method. Any `raise` sends the row to the VM, which gives the real error.
The functions whose names start with an underscore are the compiler's own.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _give_row(row: Any) -> None: ...
def _iterator(items: Any) -> Any: ...
def _key(entries: Any, position: int) -> Any: ...
def _after_key(entries: Any, position: int) -> Any: ...
def _sort(items: Any, keys: Any, reverse: Any) -> None: ...


def give_rows(rows: Any) -> None:
    for row in rows:
        _give_row(row)


def builtins_list(items: Any, /) -> Any:
    return [item for item in items]  # noqa: C416


def builtins_tuple(items: Any, /) -> Any:
    return tuple(list(items))  # noqa: C414


def builtins_set(items: Any, /) -> Any:
    return {item for item in items}  # noqa: C416


def builtins_sum(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    for item in items:
        start = start + item
    return start


def builtins_any(items: Any, /) -> bool:
    for item in items:
        if item:
            return True
    return False


def builtins_all(items: Any, /) -> bool:
    for item in items:
        if not item:
            return False
    return True


def builtins_next(items: Any, default: Any = ..., /) -> Any:
    for item in _iterator(items):
        return item
    if default is ...:
        raise StopIteration
    return default


def builtins_min(first: Any, /, *others: Any, key: Any = None, default: Any = ...) -> Any:
    return extreme(first, others, key, default, lambda a, b: a < b)


def builtins_max(first: Any, /, *others: Any, key: Any = None, default: Any = ...) -> Any:
    return extreme(first, others, key, default, lambda a, b: a > b)


def extreme(first: Any, others: Any, key: Any, default: Any, better: Any) -> Any:
    if others and default is not ...:
        raise TypeError
    items = iter((first,) + others if others else first)  # noqa: RUF005
    for best in items:
        best_rank = best if key is None else key(best)
        for item in items:
            rank = item if key is None else key(item)
            if better(rank, best_rank):
                best, best_rank = item, rank
        return best
    if default is ...:
        raise ValueError
    return default


def builtins_sorted(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(items)
    list_sort(items, key=key, reverse=reverse)
    return items


def list_sort(items: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    _sort(items, None if key is None else [key(item) for item in items], reverse)


def builtins_enumerate(items: Any, /, start: Any = 0) -> Any:
    return numbered(iter(items), start | 0)


def numbered(items: Any, number: int) -> Any:
    for item in items:
        yield number, item
        number += 1


def builtins_zip(first: Any, second: Any, third: Any = ..., /) -> Any:
    pairs = paired(iter(first), iter(second))
    return pairs if third is ... else flattened(paired(pairs, iter(third)))


def paired(firsts: Any, seconds: Any) -> Any:
    for first in firsts:
        for second in seconds:
            yield first, second
            break
        else:
            return


def flattened(pairs: Any) -> Any:
    for (first, second), third in pairs:
        yield first, second, third


def builtins_map(function: Any, items: Any, /) -> Any:
    return (function(item) for item in items)


def builtins_filter(test: Any, items: Any, /) -> Any:
    return (item for item in items if (item if test is None else test(item)))


def builtins_reversed(items: Any, /) -> Any:
    if not isinstance(items, (list, tuple, str)):
        raise TypeError
    return (items[position] for position in range(len(items) - 1, -1, -1))


def str_join(separator: str, items: Any, /) -> str:
    text = ""
    items = iter(items)
    for first in items:
        text += first
        for item in items:
            if separator:
                text += separator
            text += item
        break
    return text


def list_extend(items: Any, more: Any, /) -> None:
    extended(items, more)


def extended(items: Any, more: Any) -> Any:
    # A list that is extended by itself grows until the row is sent to the VM.
    for item in more:
        items.append(item)
    return items


def dict_setdefault(entries: Any, key: Any, default: Any = None, /) -> Any:
    if key not in entries:
        entries[key] = default
    return entries[key]


def item_or_missing(instance: Any, entries: Any, key: Any) -> Any:
    return entries[key] if key in entries else instance.__missing__(key)


def missing_default(instance: Any, key: Any) -> Any:
    instance[key] = value = instance.default_factory()
    return value


def walk_keys(entries: Any, size: int) -> Any:
    """Compiled code only ever adds entries, so the same size means the same keys."""
    position = 0
    while len(entries) == size:
        following = _after_key(entries, position)
        if not following:
            return
        yield _key(entries, position)
        position = following
    raise RuntimeError


def walk_values(entries: Any, size: int) -> Any:
    for key in walk_keys(entries, size):
        yield entries[key]


def walk_items(entries: Any, size: int) -> Any:
    for key in walk_keys(entries, size):
        yield key, entries[key]
