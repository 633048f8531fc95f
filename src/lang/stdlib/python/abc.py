from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def abstractmethod(function: Any) -> Any:
    """Mark a method that subclasses must define."""
    function.__isabstractmethod__ = True
    return function


def _is_abstract(member: object) -> bool:
    parts = [member, *(getattr(member, part, None) for part in ("__func__", "fget", "fset"))]
    return any(getattr(part, "__isabstractmethod__", False) is True for part in parts)


class ABCMeta(type):
    """The metaclass of abstract base classes."""

    __abstractmethods__: frozenset[str]
    _abc_registered: list[type]

    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], /, **options: Any) -> ABCMeta:
        cls = super().__new__(mcs, name, bases, namespace, **options)
        cls._abc_registered = []
        inherited = {key for base in bases for key in getattr(base, "__abstractmethods__", ())}
        members = {key: getattr(cls, key, None) for key in inherited} | dict(namespace)
        cls.__abstractmethods__ = frozenset(key for key, member in members.items() if _is_abstract(member))
        return cls

    def register(cls, subclass: type) -> type:
        """Count `subclass` as a subclass although it does not inherit from this class."""
        if not isinstance(subclass, type):
            raise TypeError("Can only register classes")
        for base in cls.__mro__:
            if isinstance(base, ABCMeta):
                base._abc_registered.append(subclass)
        return subclass

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        if not isinstance(subclass, type):
            raise TypeError("issubclass() arg 1 must be a class")
        hook = getattr(cls, "__subclasshook__", None)
        verdict = hook(subclass) if hook else NotImplemented
        if verdict is not NotImplemented:
            return bool(verdict)
        return cls in subclass.__mro__ or issubclass(subclass, tuple(cls._abc_registered))


class ABC(metaclass=ABCMeta):
    """Inherit from this to make an abstract base class."""

    __slots__ = ()
