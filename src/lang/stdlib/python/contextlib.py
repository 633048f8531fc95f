from __future__ import annotations

import sys as _sys
from functools import wraps as _wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any, Self


class AbstractContextManager:
    """A base whose `with` statement gives the object itself."""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> Any:
        return None

    def __class_getitem__(cls, parameters: Any) -> type:
        return cls


class ContextDecorator:
    """Lets a context manager also decorate a function."""

    def _fresh(self) -> Any:
        return self

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @_wraps(function)
        def within(*args: Any, **kwargs: Any) -> Any:
            with self._fresh():
                return function(*args, **kwargs)

        return within


class _GeneratorContextManager(ContextDecorator):
    def __init__(self, start: Callable[[], Generator[Any, None, None]]) -> None:
        self._start = start
        self.gen = start()

    def _fresh(self) -> Self:
        return type(self)(self._start)

    def __enter__(self) -> Any:
        for value in self.gen:
            return value
        raise RuntimeError("generator didn't yield")

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        try:
            if error is None:
                next(self.gen)
            else:
                self.gen.throw(error)
        except StopIteration as stop:
            return error is not None and stop is not error
        except BaseException as raised:
            # A StopIteration that leaves a generator is wrapped in a RuntimeError.
            if raised is error or (isinstance(error, StopIteration) and raised.__cause__ is error):
                return False
            raise
        raise RuntimeError("generator didn't stop" + ("" if error is None else " after throw()"))


def contextmanager(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a context manager from a generator that yields once."""
    return _wraps(function)(lambda *args, **kwargs: _GeneratorContextManager(lambda: function(*args, **kwargs)))


class nullcontext(AbstractContextManager):
    """Does nothing."""

    def __init__(self, enter_result: Any = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> Any:
        return self.enter_result


class closing(nullcontext):
    """Calls `thing.close()` at the end."""

    def __init__(self, thing: Any) -> None:
        self.thing = self.enter_result = thing

    def __exit__(self, *error: object) -> None:
        self.thing.close()


class suppress(nullcontext):
    """Ignores the given exceptions."""

    def __init__(self, *exceptions: type[BaseException]) -> None:
        super().__init__()
        self._exceptions = exceptions

    def __exit__(self, *error: object) -> bool:
        return isinstance(error[1], self._exceptions)


class _Redirect(AbstractContextManager):
    _stream: str

    def __init__(self, new_target: Any) -> None:
        self._target = new_target
        self._saved: list[Any] = []

    def __enter__(self) -> Any:
        self._saved.append(getattr(_sys, self._stream))
        setattr(_sys, self._stream, self._target)
        return self._target

    def __exit__(self, *error: object) -> None:
        setattr(_sys, self._stream, self._saved.pop())


class redirect_stdout(_Redirect):
    """Sends standard output to another file."""

    _stream = "stdout"


class redirect_stderr(_Redirect):
    """Sends standard error to another file."""

    _stream = "stderr"


class ExitStack(AbstractContextManager):
    """Any number of context managers and callbacks, left in reverse order."""

    def __init__(self) -> None:
        self._exits: list[Callable[..., Any]] = []

    def enter_context(self, manager: Any) -> Any:
        if not (hasattr(manager, "__enter__") and hasattr(manager, "__exit__")):
            name = f"{type(manager).__module__}.{type(manager).__qualname__}"
            raise TypeError(f"'{name}' object does not support the context manager protocol")
        value = manager.__enter__()
        self.push(manager)
        return value

    def push(self, exit: Any) -> Any:
        self._exits.append(getattr(exit, "__exit__", exit))
        return exit

    def callback(self, callback: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        def leave(*error: object) -> None:
            callback(*args, **kwargs)

        self._exits.append(leave)
        return callback

    def pop_all(self) -> Self:
        heir = type(self)()
        heir._exits, self._exits = self._exits, []
        return heir

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __exit__(self, *details: Any) -> bool:  # noqa: PYI036
        pending = original = details[1]
        while self._exits:
            details = (None, None, None) if pending is None else (type(pending), pending, pending.__traceback__)
            try:
                if self._exits.pop()(*details):
                    pending = None
            except BaseException as raised:  # noqa: BLE001
                if raised is not pending and pending is not None:
                    raised.__context__ = pending
                pending = raised
        if pending is not None and pending is not original:
            raise pending
        return original is not None and pending is None
