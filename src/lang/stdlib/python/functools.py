from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

WRAPPER_ASSIGNMENTS = ("__module__", "__name__", "__qualname__", "__doc__", "__annotations__")
WRAPPER_UPDATES = ("__dict__",)
_ABSENT = object()


def update_wrapper(
    wrapper: Any, wrapped: Any, assigned: Any = WRAPPER_ASSIGNMENTS, updated: Any = WRAPPER_UPDATES
) -> Any:
    """Give `wrapper` the name and documentation of `wrapped`."""
    for name in assigned:
        if hasattr(wrapped, name):
            setattr(wrapper, name, getattr(wrapped, name))
    for name in updated:
        getattr(wrapper, name).update(getattr(wrapped, name, {}))
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: Any, assigned: Any = WRAPPER_ASSIGNMENTS, updated: Any = WRAPPER_UPDATES) -> Callable[[Any], Any]:
    """`update_wrapper` as a decorator."""
    return lambda wrapper: update_wrapper(wrapper, wrapped, assigned, updated)


class partial:
    """A function with some of its arguments already given."""

    def __init__(self, func: Any, /, *args: Any, **keywords: Any) -> None:
        if not callable(func):
            raise TypeError("the first argument must be callable")
        if type(func) is partial:
            func, args, keywords = func.func, func.args + args, func.keywords | keywords
        self.func: Any = func
        self.args: tuple[Any, ...] = args
        self.keywords: dict[str, Any] = keywords

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.func(*self.args, *args, **(self.keywords | keywords if keywords else self.keywords))

    def __repr__(self) -> str:
        parts = [repr(self.func), *map(repr, self.args), *(f"{k}={v!r}" for k, v in self.keywords.items())]
        return f"functools.partial({', '.join(parts)})"


class partialmethod(partial):
    """`partial` for a method: the instance comes before the given arguments."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return lambda this, /, *args, **keywords: self.__get__(this)(*args, **keywords)
        return partial(self.func, instance, *self.args, **self.keywords)


def lru_cache(maxsize: Any = 128, typed: bool = False) -> Any:
    """Remember the results of the last `maxsize` different calls, or of all if it is None."""
    if callable(maxsize):
        return _cached(maxsize, 128, typed)
    if maxsize is not None and not isinstance(maxsize, int):
        raise TypeError("Expected first argument to be an integer, a callable, or None")
    return lambda function: _cached(function, maxsize and max(maxsize, 0), typed)


def cache(function: Any, /) -> Any:
    """Remember the result of every call."""
    return _cached(function, None, False)


def _cached(function: Any, maxsize: int | None, typed: bool) -> Any:
    results: dict[Any, Any] = {}
    hits = misses = 0

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        nonlocal hits, misses
        key: Any = (*args, _ABSENT, *kwargs.items()) if kwargs else args
        if typed:
            key += tuple(map(type, (*args, *kwargs.values())))
        elif len(key) == 1 and type(key[0]) in (int, str):
            key = key[0]
        # Taking an entry out and putting it back keeps the least recently used one first.
        result = results.pop(key, _ABSENT) if maxsize else results.get(key, _ABSENT)
        if result is _ABSENT:
            misses += 1
            result = function(*args, **kwargs)
        else:
            hits += 1
        results[key] = result
        if maxsize is not None and len(results) > maxsize:
            del results[next(iter(results))]
        return result

    def cache_info() -> Any:
        from collections import namedtuple

        CacheInfo = namedtuple("CacheInfo", "hits misses maxsize currsize")
        return CacheInfo(hits, misses, maxsize, len(results))

    def cache_clear() -> None:
        nonlocal hits, misses
        results.clear()
        hits = misses = 0

    cached = update_wrapper(wrapper, function)
    cached.cache_info, cached.cache_clear = cache_info, cache_clear
    cached.cache_parameters = lambda: {"maxsize": maxsize, "typed": typed}
    return cached


class cached_property:
    """A property that is computed once and then kept on the instance."""

    def __init__(self, func: Callable[[Any], Any]) -> None:
        self.func = func
        self.__doc__ = func.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        instance.__dict__[self.attrname] = value = self.func(instance)
        return value


def total_ordering(cls: type) -> type:
    """Derive the missing comparisons of a class from its `==` and one of `<`, `<=`, `>` and `>=`."""
    names = ("__lt__", "__le__", "__gt__", "__ge__")
    defined = [name for name in names if any(name in vars(base) for base in cls.__mro__[:-1])]
    if not defined:
        raise ValueError("must define at least one ordering operation: < > <= >=")
    for name in names:
        if name not in defined:
            setattr(cls, name, _derived_comparison(name, defined[0]))
    return cls


def _derived_comparison(wanted: str, known: str) -> Callable[[Any, Any], Any]:
    same_direction, allows_equal = wanted[2] == known[2], wanted[3] == "e"

    def compare(self: Any, other: Any) -> Any:
        answer = getattr(type(self), known)(self, other)
        if answer is NotImplemented:
            return answer
        return allows_equal if self == other else bool(answer) == same_direction

    return compare


def singledispatch(function: Any) -> Any:
    """Choose among implementations by the class of the first argument."""
    registry = {object: function}

    def dispatch(cls: type) -> Any:
        inherited = [base for base in cls.__mro__[:-1] if base in registry]
        return registry[(inherited or [base for base in reversed(registry) if issubclass(cls, base)])[0]]

    def register(cls: Any, func: Any = None) -> Any:
        from typing import get_args, get_type_hints

        if func is None and (isinstance(cls, type) or get_args(cls)):
            return lambda func: register(cls, func)
        if func is None:
            func, cls = cls, next(iter(get_type_hints(cls).values()))
        registry.update(dict.fromkeys(get_args(cls) or [cls], func))
        return func

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not args:
            raise TypeError(f"{function.__name__} requires at least 1 positional argument")
        return dispatch(type(args[0]))(*args, **kwargs)

    generic = update_wrapper(wrapper, function)
    generic.register, generic.dispatch, generic.registry = register, dispatch, registry
    return generic
