from __future__ import annotations

import operator as _operator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class FrozenInstanceError(AttributeError):
    pass


class _Marker:
    pass


MISSING: Any = _Marker()
KW_ONLY: Any = _Marker()


class InitVar:
    """Annotates an argument of `__init__` that is passed to `__post_init__` and not stored."""

    def __init__(self, type: Any) -> None:
        self.type = type

    def __class_getitem__(cls, type: Any) -> InitVar:
        return cls(type)


class Field:
    """One field of a data class, with the options of `field`."""

    name = ""
    type: Any = None
    _stored = True

    def __init__(
        self,
        *,
        default: Any = MISSING,
        default_factory: Any = MISSING,
        init: bool = True,
        repr: bool = True,
        hash: bool | None = None,
        compare: bool = True,
        metadata: Any = None,
        kw_only: Any = MISSING,
    ) -> None:
        if default is not MISSING and default_factory is not MISSING:
            raise ValueError("cannot specify both default and default_factory")
        self.default, self.default_factory, self.metadata = default, default_factory, dict(metadata or {})
        self.init, self.repr, self.hash, self.compare, self.kw_only = init, repr, hash, compare, kw_only

    def _is_optional(self) -> bool:
        return self.default is not MISSING or self.default_factory is not MISSING


field = Field


def dataclass(cls: Any = None, /, **options: bool) -> Any:
    """Give a class `__init__`, `__repr__` and comparisons, from its annotations."""
    return (lambda cls: _process(cls, **options)) if cls is None else _process(cls, **options)


def _process(
    cls: Any,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    unsafe_hash: bool = False,
    frozen: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    slots: bool = False,
) -> Any:
    if order and not eq:
        raise ValueError("eq must be true if order is true")
    cls.__dataclass_fields__ = _collect(cls, kw_only)
    declared, stored = list(cls.__dataclass_fields__.values()), fields(cls)
    compared = _getter([f.name for f in stored if f.compare])
    hashed = _getter([f.name for f in stored if (f.compare if f.hash is None else f.hash)])
    added: dict[str, Any] = {}
    if init:
        added["__init__"] = _initialiser(cls, declared, frozen)
    if repr:
        added["__repr__"] = _representer([f.name for f in stored if f.repr])
    for name in ["eq"] * eq + ["lt", "le", "gt", "ge"] * order:
        added[f"__{name}__"] = _comparison(getattr(_operator, name), compared)
    if frozen:
        added["__setattr__"] = _refusal(cls, "assign to", object.__setattr__)
        added["__delattr__"] = _refusal(cls, "delete", object.__delattr__)
    if match_args:
        added["__match_args__"] = tuple(f.name for f in declared if f.init and not f.kw_only)
    for name, member in added.items():
        if name not in vars(cls):
            setattr(cls, name, member)
    if (unsafe_hash or eq) and vars(cls).get("__hash__") is None:
        cls.__hash__ = (lambda self: hash(hashed(self))) if unsafe_hash or frozen else None
    return _with_slots(cls, [f.name for f in stored]) if slots else cls


def _is_marked(annotation: Any, marker: str) -> bool:
    text = annotation if isinstance(annotation, str) else repr(annotation)
    return text.partition("[")[0].rpartition(".")[2] == marker


def _collect(cls: Any, kw_only: bool) -> dict[str, Field]:
    found: dict[str, Field] = {}
    for base in reversed(cls.__mro__[1:]):
        found |= vars(base).get("__dataclass_fields__", {})
    annotations = vars(cls).get("__annotations__", {})
    for name, value in vars(cls).items():
        if isinstance(value, Field) and name not in annotations:
            raise TypeError(f"{name!r} is a field but has no type annotation")
    for name, annotation in annotations.items():
        if annotation is KW_ONLY or _is_marked(annotation, "KW_ONLY"):
            kw_only = True
        elif not _is_marked(annotation, "ClassVar"):
            found[name] = _declare(cls, name, annotation, kw_only)
    return found


def _declare(cls: type, name: str, annotation: Any, kw_only: bool) -> Field:
    declared = getattr(cls, name, MISSING)
    if not isinstance(declared, Field):
        declared = Field(default=declared)
    elif declared.default is MISSING:
        delattr(cls, name)
    else:
        setattr(cls, name, declared.default)
    declared.name, declared.type = name, annotation
    declared._stored = not (
        annotation is InitVar or isinstance(annotation, InitVar) or _is_marked(annotation, "InitVar")
    )
    if declared.kw_only is MISSING:
        declared.kw_only = kw_only
    kind = type(declared.default)
    if declared._stored and (issubclass(kind, (list, dict, set)) or getattr(kind, "__hash__", True) is None):
        raise ValueError(f"mutable default {kind} for field {name} is not allowed: use default_factory")
    return declared


def _initialiser(cls: type, declared: list[Field], frozen: bool) -> Any:
    """Write `__init__` as source, so that it binds its arguments and runs like one written by hand."""
    scope: dict[str, Any] = {"_MISSING": MISSING, "_store": object.__setattr__}
    this = "_self" if any(f.name == "self" for f in declared) else "self"
    keyword: list[str] = []
    positional, lines = [this], []
    for f in declared:
        scope[f"_default_{f.name}"], scope[f"_factory_{f.name}"] = f.default, f.default_factory
        if f.init and not f.kw_only and not f._is_optional() and "=" in positional[-1]:
            raise TypeError(f"non-default argument {f.name!r} follows default argument")
        if f.init:
            (keyword if f.kw_only else positional).append(f.name + (f"=_default_{f.name}" if f._is_optional() else ""))
        value = f.name if f.init else f"_default_{f.name}"
        if f.default_factory is not MISSING:
            value = f"_factory_{f.name}() if {value} is _MISSING else {value}"
        if f._stored and (f.init or f._is_optional()):
            lines.append(f"_store({this}, {f.name!r}, {value})" if frozen else f"{this}.{f.name} = {value}")
    if hasattr(cls, "__post_init__"):
        lines.append(f"{this}.__post_init__({', '.join(f.name for f in declared if not f._stored)})")
    parameters = ", ".join(positional + (["*", *keyword] if keyword else []))
    exec(f"def __init__({parameters}): {'; '.join(lines) or 'pass'}", scope)  # noqa: S102
    scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return scope["__init__"]


def _getter(names: list[str]) -> Callable[[Any], tuple[Any, ...]]:
    return _operator.attrgetter(*names) if len(names) > 1 else lambda self: tuple(getattr(self, name) for name in names)


def _representer(names: list[str]) -> Callable[[Any], str]:
    running: set[int] = set()

    def __repr__(self: Any) -> str:
        if id(self) in running:
            return "..."
        running.add(id(self))
        try:
            return f"{type(self).__qualname__}({', '.join([f'{name}={getattr(self, name)!r}' for name in names])})"
        finally:
            running.discard(id(self))

    return __repr__


def _comparison(test: Callable[[Any, Any], Any], key: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: test(key(self), key(other)) if type(other) is type(self) else NotImplemented


def _refusal(cls: Any, verb: str, allowed: Callable[..., None]) -> Callable[..., None]:
    def refuse(self: Any, name: str, *value: Any) -> None:
        if type(self) is cls or name in cls.__dataclass_fields__:
            raise FrozenInstanceError(f"cannot {verb} field {name!r}")
        allowed(self, name, *value)

    return refuse


def _with_slots(cls: type, names: list[str]) -> type:
    members = {key: value for key, value in vars(cls).items() if key not in (*names, "__dict__")}
    return type(cls)(
        cls.__name__, cls.__bases__, members | {"__slots__": tuple(names), "__qualname__": cls.__qualname__}
    )


def is_dataclass(obj: Any) -> bool:
    """Whether `obj` is a data class or an instance of one."""
    return hasattr(obj if isinstance(obj, type) else type(obj), "__dataclass_fields__")


def fields(class_or_instance: Any) -> tuple[Field, ...]:
    """The fields of a data class, in order."""
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple(f for f in class_or_instance.__dataclass_fields__.values() if f._stored)


def _require_instance(obj: Any, caller: str) -> None:
    if not is_dataclass(obj) or isinstance(obj, type):
        raise TypeError(f"{caller}() should be called on dataclass instances")


def _unpack(value: Any, pack: Callable[[list[tuple[str, Any]]], Any]) -> Any:
    from copy import deepcopy

    if is_dataclass(value) and not isinstance(value, type):
        return pack([(f.name, _unpack(getattr(value, f.name), pack)) for f in fields(value)])
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))([_unpack(item, pack) for item in value])
    if isinstance(value, dict):
        return type(value)({_unpack(key, pack): _unpack(item, pack) for key, item in value.items()})
    return deepcopy(value)


def asdict(obj: Any, *, dict_factory: Any = dict) -> Any:
    """The fields as a dict, and so on for the data classes inside them."""
    _require_instance(obj, "asdict")
    return _unpack(obj, dict_factory)


def astuple(obj: Any, *, tuple_factory: Any = tuple) -> Any:
    """The fields as a tuple, and so on for the data classes inside them."""
    _require_instance(obj, "astuple")
    return _unpack(obj, lambda pairs: tuple_factory([value for _, value in pairs]))


def replace(obj: Any, /, **changes: Any) -> Any:
    """A new instance with some fields changed."""
    _require_instance(obj, "replace")
    for f in fields(obj):
        if f.init:
            changes.setdefault(f.name, getattr(obj, f.name))
        elif f.name in changes:
            raise ValueError(f"field {f.name} is declared with init=False, it cannot be specified with replace()")
    return type(obj)(**changes)


def make_dataclass(cls_name: str, fields: Any, *, bases: Any = (), namespace: Any = None, **options: bool) -> Any:
    """Make a data class from names, (name, type) pairs or (name, type, field) triples."""
    entries: list[Any] = [(entry, "typing.Any") if isinstance(entry, str) else entry for entry in fields]
    for name, *_ in entries:
        if not name.isidentifier():
            raise TypeError(f"Field names must be valid identifiers: {name!r}")
    members = {entry[0]: entry[2] for entry in entries if len(entry) == 3}
    members["__annotations__"] = {entry[0]: entry[1] for entry in entries}
    return _process(type(cls_name, bases, (namespace or {}) | members), **options)
