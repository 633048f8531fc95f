from __future__ import annotations

import re as _re
import sys as _sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    def _place() -> tuple[str, int]: ...


filters: list[tuple[str, str, type[Warning], str, int]] = []
_shown: set[tuple[Any, ...]] = set()


class WarningMessage:
    """A warning that `catch_warnings(record=True)` caught."""

    def __init__(self, message: Warning, category: type[Warning], filename: str, lineno: int, *rest: Any) -> None:
        self.message, self.category, self.filename, self.lineno = message, category, filename, lineno


def formatwarning(message: Any, category: type[Warning], filename: str, lineno: int, line: Any = None) -> str:
    """The text of a warning."""
    return f"{filename}:{lineno}: {category.__name__}: {message}\n"


def showwarning(message: Any, category: type[Warning], filename: str, lineno: int, file: Any = None) -> None:
    """Write a warning to standard error."""
    (file or _sys.stderr).write(formatwarning(message, category, filename, lineno))


def filterwarnings(
    action: str, message: str = "", category: Any = Warning, module: str = "", lineno: int = 0, append: bool = False
) -> None:
    """Choose what happens to the warnings that match."""
    if action not in ("error", "ignore", "always", "default", "module", "once"):
        raise AssertionError(f"invalid action: {action!r}")
    filters.insert(len(filters) if append else 0, (action, message, category, module, lineno))
    _shown.clear()


def simplefilter(action: str, category: Any = Warning, lineno: int = 0, append: bool = False) -> None:
    """Choose what happens to the warnings of a category."""
    filterwarnings(action, "", category, "", lineno, append)


def resetwarnings() -> None:
    """Remove every filter."""
    filters.clear()
    _shown.clear()


def _action(warning: Warning, filename: str, lineno: int) -> str:
    module = "__main__" if [filename] == _sys.argv[:1] else filename.rpartition("/")[2].removesuffix(".py")
    for action, text, category, source, line in filters:
        if (
            isinstance(warning, category)
            and _re.match(text, str(warning), _re.IGNORECASE)
            and _re.match(source, module)
            and line in (0, lineno)
        ):
            return action
    return "default"


def warn(message: Any, category: Any = None, stacklevel: int = 1, source: Any = None) -> None:
    """Show a warning, ignore it or raise it, as the filters say."""
    warning = message if isinstance(message, Warning) else (category or UserWarning)(message)
    if not isinstance(warning, Warning):
        raise TypeError(f"category must be a Warning subclass, not '{type(category).__name__}'")
    filename, lineno = _place()
    action = _action(warning, filename, lineno)
    if action == "error":
        raise warning
    identity = (str(warning), type(warning), action != "once" and filename, action == "default" and lineno)
    if action == "always" or (action != "ignore" and identity not in _shown):
        _shown.add(identity)
        showwarning(warning, type(warning), filename, lineno)


class catch_warnings:
    """Restores the filters at the end. With `record`, gives a list that collects the warnings."""

    def __init__(self, *, record: bool = False, action: str | None = None, category: Any = Warning) -> None:
        self._record, self._action, self._category = record, action, category

    def __enter__(self) -> list[WarningMessage] | None:
        self._saved = filters[:], showwarning
        _shown.clear()
        if self._action:
            simplefilter(self._action, self._category)
        if not self._record:
            return None
        caught: list[WarningMessage] = []
        globals()["showwarning"] = lambda *details: caught.append(WarningMessage(*details))
        return caught

    def __exit__(self, *error: object) -> None:
        filters[:], globals()["showwarning"] = self._saved
        _shown.clear()
