from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    path = __import__("posixpath")

    def fspath(path: Any) -> str: ...
    def listdir(path: Any) -> list[str]: ...
    def mkdir(path: Any, mode: int) -> None: ...
    def rmdir(path: Any) -> None: ...
    def _variables() -> dict[str, str]: ...
    def _stat(path: Any, follow_symlinks: bool) -> dict[str, Any]: ...


name, sep, linesep, pathsep, extsep, curdir, pardir, devnull = "posix", "/", "\n", ":", ".", ".", "..", "/dev/null"
SEEK_SET, SEEK_CUR, SEEK_END = range(3)
error = OSError


class _Environ(dict):  # type: ignore[type-arg]
    """The environment variables. Changes stay inside the script, because other threads may be reading the real ones."""

    def __setitem__(self, key: str, value: str) -> None:
        for text in (key, value):
            if not isinstance(text, str):
                raise TypeError(f"str expected, not {type(text).__name__}")
        super().__setitem__(key, value)

    def __repr__(self) -> str:
        return f"environ({dict(self)})"


environ = _Environ(_variables())


def getenv(key: str, default: Any = None) -> Any:
    """An environment variable, or `default`."""
    return environ.get(key, default)


class stat_result:
    """The size, type and times of a file."""

    def __init__(self, details: dict[str, Any]) -> None:
        self.__dict__.update(details)

    def __repr__(self) -> str:
        return f"os.stat_result({', '.join(f'{key}={int(value)}' for key, value in vars(self).items())})"


def stat(path: Any, *, follow_symlinks: bool = True) -> stat_result:
    """The size, type and times of a file."""
    return stat_result(_stat(path, follow_symlinks))


def makedirs(name: Any, mode: int = 0o777, exist_ok: bool = False) -> None:
    """Make a folder and any missing ones above it."""
    parent = path.dirname(fspath(name).rstrip("/"))
    if parent and not path.exists(parent):
        makedirs(parent, exist_ok=True)
    try:
        mkdir(name, mode)
    except FileExistsError:
        if not (exist_ok and path.isdir(name)):
            raise


def removedirs(name: Any) -> None:
    """Remove an empty folder, and those above it that become empty."""
    rmdir(name)
    parent = path.dirname(fspath(name).rstrip("/"))
    if parent and not listdir(parent):
        removedirs(parent)


def walk(
    top: Any, topdown: bool = True, onerror: Callable[[OSError], Any] | None = None, followlinks: bool = False
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder under `top`, with the names of the folders and the files in it."""
    top = fspath(top)
    try:
        names = listdir(top)
    except OSError as failure:
        if onerror:
            onerror(failure)
        return
    folders: list[str] = []
    files: list[str] = []
    for entry in names:
        (folders if path.isdir(path.join(top, entry)) else files).append(entry)
    if topdown:
        yield top, folders, files
    for folder in folders:
        if followlinks or not path.islink(path.join(top, folder)):
            yield from walk(path.join(top, folder), topdown, onerror, followlinks)
    if not topdown:
        yield top, folders, files
