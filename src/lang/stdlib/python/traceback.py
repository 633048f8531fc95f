from __future__ import annotations

import sys as _sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    def _frames(error: BaseException) -> list[tuple[str, int, str, str]]: ...


_CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
_CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"


def format_exception_only(exc: Any, /, value: Any = None) -> list[str]:
    """The last line of a traceback, and any notes."""
    error = value if isinstance(exc, type) else exc
    cls = type(error)
    name = cls.__qualname__ if cls.__module__ in ("builtins", "__main__") else f"{cls.__module__}.{cls.__qualname__}"
    lines = [f"{name}: {error}" if str(error) else name, *getattr(error, "__notes__", ())]
    return [f"{line}\n" for line in lines]


def _format_one(error: BaseException | None, limit: int | None) -> list[str]:
    frames = [] if error is None else _frames(error)
    if limit is not None:
        frames = frames[:limit] if limit >= 0 else frames[limit:]
    lines = [f'  File "{file}", line {line}, in {name}\n    {text}\n' for file, line, name, text in frames]
    return (["Traceback (most recent call last):\n"] if lines else []) + lines + format_exception_only(error)


def format_exception(
    exc: Any, /, value: Any = None, tb: Any = None, limit: int | None = None, chain: bool = True
) -> list[str]:
    """The lines of an exception's traceback, after those of the exceptions that led to it."""
    error = value if isinstance(exc, type) else exc
    lines, seen = _format_one(error, limit), {id(error)}
    while chain and error is not None:
        link = _CONTEXT if error.__cause__ is None else _CAUSE
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if error is None or id(error) in seen:
            break
        seen.add(id(error))
        lines = [*_format_one(error, limit), link, *lines]
    return lines


def format_exc(limit: int | None = None, chain: bool = True) -> str:
    """The traceback of the exception being handled."""
    return "".join(format_exception(_sys.exc_info()[1], limit=limit, chain=chain))


def print_exception(
    exc: Any, /, value: Any = None, tb: Any = None, limit: int | None = None, file: Any = None, chain: bool = True
) -> None:
    """Write an exception's traceback to `file` or standard error."""
    (file or _sys.stderr).write("".join(format_exception(exc, value, tb, limit, chain)))


def print_exc(limit: int | None = None, file: Any = None, chain: bool = True) -> None:
    """Write the traceback of the exception being handled to `file` or standard error."""
    (file or _sys.stderr).write(format_exc(limit, chain))
