from __future__ import annotations

import sys as _sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as _Any

_NoneType = type(None)
_UnionType = type(int | None)


def _describe(hint: _Any) -> str:
    if isinstance(hint, list):
        return f"[{', '.join(map(_describe, hint))}]"
    if isinstance(hint, type):
        return f"{hint.__module__}.{hint.__qualname__}".removeprefix("builtins.")
    return "..." if hint is ... else repr(hint)


def _normalise(hint: _Any) -> _Any:
    return _NoneType if hint is None else ForwardRef(hint) if isinstance(hint, str) else hint


class _Hint:
    """Anything in an annotation that is not a class. Hints are equal when they read the same."""

    def __or__(self, other: _Any) -> _Any:
        return Union[self, other]

    def __ror__(self, other: _Any) -> _Any:
        return Union[other, self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Hint) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        return repr(self)


class ForwardRef(_Hint):
    """A type written as a string."""

    def __init__(self, arg: str) -> None:
        self.__forward_arg__ = arg

    def __repr__(self) -> str:
        return f"ForwardRef({self.__forward_arg__!r})"


class TypeVar(_Hint):
    """A variable that stands for a type."""

    def __init__(
        self, name: str, *constraints: _Any, bound: _Any = None, covariant: bool = False, contravariant: bool = False
    ) -> None:
        self.__name__, self.__constraints__, self.__bound__ = name, constraints, bound
        self.__covariant__, self.__contravariant__ = covariant, contravariant

    def __repr__(self) -> str:
        return ("+" if self.__covariant__ else "-" if self.__contravariant__ else "~") + self.__name__


class ParamSpec(TypeVar):
    """A variable that stands for the parameters of a function."""

    args = kwargs = ...


class NewType(_Hint):
    """A distinct name for a type. Calling it gives back its argument."""

    def __init__(self, name: str, tp: _Any) -> None:
        self.__name__, self.__supertype__ = name, tp

    def __call__(self, value: _Any) -> _Any:
        return value

    def __repr__(self) -> str:
        return f"__main__.{self.__name__}"


class _Form(_Hint):
    """A name such as `Optional` or `List`. `origin` is the dotted name of the class that it stands for, if any."""

    def __init__(self, name: str, origin: str | None = None) -> None:
        self._name, self._origin = name, origin

    @property
    def __origin__(self) -> _Any:
        if self._origin is None:
            raise AttributeError("__origin__")
        module, _, name = self._origin.rpartition(".")
        return getattr(__import__(module, fromlist=[name]), name) if module else eval(name)

    def __getitem__(self, parameters: _Any) -> _Any:
        given = parameters if isinstance(parameters, tuple) else (parameters,)
        if self is Literal:
            return _Alias(self, given)
        if self is Annotated:
            return _Alias(self, (_normalise(given[0]), *given[1:]))
        if self is not Union and self is not Optional:
            return _Alias(self, tuple(map(_normalise, given)))
        members: list[_Any] = []
        for hint in map(_normalise, (*given, None) if self is Optional else given):
            inner = hint.__args__ if get_origin(hint) in (Union, _UnionType) else [hint]
            members += [member for member in inner if member not in members]
        return members[0] if len(members) == 1 else _Alias(Union, tuple(members))

    def __call__(self, *args: _Any, **kwargs: _Any) -> _Any:
        raise TypeError(f"Cannot instantiate {self!r}")

    def __mro_entries__(self, bases: _Any) -> tuple[type, ...]:
        return (self.__origin__,)

    def __instancecheck__(self, value: object) -> bool:
        return self.__subclasscheck__(type(value))

    def __subclasscheck__(self, cls: type) -> bool:
        if self._origin is None:
            raise TypeError(f"{self!r} cannot be used with isinstance()")
        return issubclass(cls, self.__origin__)

    def __repr__(self) -> str:
        return f"typing.{self._name}"


class _Alias(_Hint):
    """A form or a generic class with its parameters."""

    def __init__(self, base: _Any, args: tuple[_Any, ...]) -> None:
        self._base, self.__args__ = base, args

    @property
    def __origin__(self) -> _Any:
        return getattr(self._base, "__origin__", self._base)

    def __getitem__(self, parameters: _Any) -> _Any:
        given = parameters if isinstance(parameters, tuple) else (parameters,)
        return self._substitute(dict(zip(self._variables(), given)))

    def _variables(self) -> list[TypeVar]:
        nested = [arg._variables() if isinstance(arg, _Alias) else [arg] for arg in self.__args__]
        return list(dict.fromkeys(arg for args in nested for arg in args if isinstance(arg, TypeVar)))

    def _substitute(self, types: dict[TypeVar, _Any]) -> _Any:
        args = [arg._substitute(types) if isinstance(arg, _Alias) else arg for arg in self.__args__]
        return self._base[tuple(types.get(arg, arg) if isinstance(arg, TypeVar) else arg for arg in args)]

    def __call__(self, *args: _Any, **kwargs: _Any) -> _Any:
        return self._base(*args, **kwargs)

    def __mro_entries__(self, bases: _Any) -> tuple[type, ...]:
        later = [get_origin(base) or base for base in bases[bases.index(self) + 1 :]]
        redundant = self._base is Generic and any(issubclass(base, Generic) for base in later)
        return () if redundant else (self.__origin__,)

    def __instancecheck__(self, value: object) -> bool:
        if self._base is not Union:
            raise TypeError("Subscripted generics cannot be used with class and instance checks")
        return isinstance(value, self.__args__)

    def _key(self) -> object:
        return frozenset(map(repr, self.__args__)) if self._base is Union else repr(self)

    def __repr__(self) -> str:
        others = [arg for arg in self.__args__ if arg is not _NoneType]
        if self._base is Union and len(others) == 1:
            return f"typing.Optional[{_describe(others[0])}]"
        return f"{_describe(self._base)}[{', '.join(map(_describe, self.__args__)) or '()'}]"


Union, Optional, Literal, Annotated = map(_Form, ("Union", "Optional", "Literal", "Annotated"))
AnyStr = TypeVar("AnyStr", bytes, str)
Text = str
_ORIGINS = {
    "": "List Dict Set FrozenSet Tuple Type",
    "collections.": "DefaultDict Deque OrderedDict Counter ChainMap",
    "collections.abc.": "Callable Collection Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping "
    "MutableMapping MutableSequence MutableSet Reversible Sequence Sized ValuesView",
    "re.": "Pattern Match",
}
for _module, _names in _ORIGINS.items():
    for _name in _names.split():
        _lower = not _module or _name in ("DefaultDict", "Deque")
        globals()[_name] = _Form(_name, _module + (_name.lower() if _lower else _name))
AbstractSet = _Form("AbstractSet", "collections.abc.Set")
ContextManager = _Form("ContextManager", "contextlib.AbstractContextManager")
_PLAIN_FORMS = (
    "Any BinaryIO ClassVar Concatenate Final IO LiteralString Never NoReturn NotRequired Required Self SupportsFloat "
    "SupportsIndex SupportsInt TextIO TypeAlias TypeGuard Unpack"
)
globals().update({name: _Form(name) for name in _PLAIN_FORMS.split()})


class Generic:
    """A base for classes that take type parameters."""

    __slots__ = ()

    def __class_getitem__(cls, parameters: _Any) -> _Any:
        return _Alias(cls, tuple(map(_normalise, parameters if isinstance(parameters, tuple) else (parameters,))))


def _protocol_base() -> type:
    from abc import ABCMeta

    class ProtocolMeta(ABCMeta):
        def __instancecheck__(cls, value: object) -> bool:
            if Protocol not in cls.__bases__ or cls in type(value).__mro__:
                return super().__instancecheck__(value)
            if not getattr(cls, "_is_runtime_protocol", False):
                raise TypeError("Instance and class checks can only be used with @runtime_checkable protocols")
            protocols = [vars(base) for base in cls.__mro__ if Protocol in base.__bases__]
            methods = [name for members in protocols for name, member in members.items() if callable(member)]
            declared = [name for members in protocols for name in members.get("__annotations__", ())]
            return all(hasattr(value, name) for name in methods + declared)

    Protocol = ProtocolMeta("Protocol", (Generic,), {"__module__": __name__, "__slots__": ()})
    return Protocol


Protocol = _protocol_base()


def runtime_checkable(cls: _Any) -> _Any:
    """Let `isinstance` test for the members of a protocol."""
    cls._is_runtime_protocol = True
    return cls


class _NamedTupleMeta(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, _Any]) -> _Any:
        if not bases:
            return super().__new__(mcs, name, bases, body)
        from collections import namedtuple
        from itertools import pairwise

        names = list(body.get("__annotations__", ()))
        for earlier, later in pairwise(names):
            if earlier in body and later not in body:
                raise TypeError(f"Non-default namedtuple field {later} cannot follow default field {earlier}")
        cls = namedtuple(name, names, defaults=[body[key] for key in names if key in body])  # type: ignore[misc]
        for key, member in body.items():
            if key not in names:
                setattr(cls, key, member)
        return cls

    def __call__(cls, typename: str, fields: _Any = (), /, **kwargs: _Any) -> _Any:
        return type(cls)(typename, (cls,), {"__annotations__": dict(fields, **kwargs)})


class NamedTuple(metaclass=_NamedTupleMeta):
    """A base for named tuples declared by annotations."""


class _TypedDictMeta(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, _Any], total: bool = True) -> _Any:
        hints = {key: hint for base in bases for key, hint in vars(base).get("__annotations__", {}).items()}
        hints |= body.get("__annotations__", {})
        return super().__new__(mcs, name, (), body | {"__annotations__": hints, "__total__": total})

    def __call__(cls, /, *args: _Any, **kwargs: _Any) -> _Any:
        if cls is TypedDict:
            return _TypedDictMeta(args[0], (), {"__annotations__": dict(*args[1:])}, **kwargs)
        return dict(*args, **kwargs)


class TypedDict(metaclass=_TypedDictMeta):
    """A base for declaring the keys of a dict. Calling a subclass gives a plain dict."""


def cast(typ: _Any, val: _Any) -> _Any:
    """Give back `val`."""
    return val


def final(decorated: _Any) -> _Any:
    """Give back the argument: only a type checker reads this decorator."""
    return decorated


overload = no_type_check = final


def get_origin(tp: _Any) -> _Any:
    """The class or form that a hint gives parameters to, or None."""
    return _UnionType if isinstance(tp, _UnionType) else getattr(tp, "__origin__", None)


def get_args(tp: _Any) -> tuple[_Any, ...]:
    """The parameters of a hint."""
    return tuple(getattr(tp, "__args__", ()))


def get_type_hints(obj: _Any, globalns: _Any = None, localns: _Any = None) -> dict[str, _Any]:
    """The annotations of a function or class, with those written as strings evaluated."""

    def resolve(hint: _Any, scope: dict[str, _Any]) -> _Any:
        hint = _normalise(hint)
        if isinstance(hint, ForwardRef):
            return resolve(eval(hint.__forward_arg__, scope, localns), scope)
        if not isinstance(hint, _Alias) or hint._base is Literal:
            return hint
        if hint._base is Annotated:
            return resolve(hint.__args__[0], scope)
        return hint._base[tuple(resolve(arg, scope) for arg in hint.__args__)]

    hints = {}
    for owner in reversed(obj.__mro__) if isinstance(obj, type) else [obj]:
        for name, hint in getattr(owner, "__annotations__", {}).items():
            hints[name] = resolve(hint, globalns or vars(_sys.modules[owner.__module__]))
    return hints
