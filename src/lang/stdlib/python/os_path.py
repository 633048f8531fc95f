from __future__ import annotations

import os as _os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

sep, curdir, pardir, extsep, pathsep = "/", ".", "..", ".", ":"


def isabs(s: Any) -> bool:
    """Whether a path begins at the root."""
    return bool(_os.fspath(s).startswith("/"))


def join(a: Any, *parts: Any) -> str:
    """Join parts with slashes. An absolute part discards those before it."""
    path: str = _os.fspath(a)
    for part in parts:
        if not isinstance(part, str) and not hasattr(part, "__fspath__"):
            raise TypeError(f"join() argument must be str, bytes, or os.PathLike object, not {type(part).__name__!r}")
        before = "" if isabs(part) else path + "/" if path and not path.endswith("/") else path
        path = before + _os.fspath(part)
    return path


def split(p: Any) -> tuple[str, str]:
    """The folder and the last part."""
    head, slash, tail = _os.fspath(p).rpartition("/")
    return head.rstrip("/") or head + slash, tail


def dirname(p: Any) -> str:
    """All but the last part."""
    return split(p)[0]


def basename(p: Any) -> str:
    """The last part."""
    return split(p)[1]


def splitext(p: Any) -> tuple[str, str]:
    """The path without its extension, and the extension with its dot."""
    path = _os.fspath(p)
    cut = path.rindex(".") if "." in basename(path).lstrip(".") else len(path)
    return path[:cut], path[cut:]


def normpath(path: Any) -> str:
    """The path without `.`, `..` and doubled slashes."""
    text = _os.fspath(path)
    slashes = len(text) - len(text.lstrip("/"))
    root = "//" if slashes == 2 else "/" * min(slashes, 1)
    parts: list[str] = []
    for part in text.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", ".") and not (part == ".." and root):
            parts.append(part)
    return root + "/".join(parts) or "."


def abspath(path: Any) -> str:
    """The normal path from the root."""
    return normpath(path if isabs(path) else join(_os.getcwd(), path))


def realpath(filename: Any) -> str:
    """The path from the root, with symbolic links followed as far as it exists."""
    path = join(_os.getcwd(), filename)
    try:
        return str(_os._resolve(path))  # type: ignore[attr-defined]
    except OSError:
        folder, name = split(path)
        return normpath(join(realpath(folder), name))


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def commonprefix(m: Any) -> Any:
    """The longest start that the items share."""
    first, last = min(m, default=""), max(m, default="")
    return next((first[:index] for index, item in enumerate(first) if item != last[index]), first)


def commonpath(paths: Iterable[Any]) -> str:
    """The deepest folder that the paths share."""
    texts = [_os.fspath(path) for path in paths]
    if len(set(map(isabs, texts))) != 1:
        raise ValueError("Can't mix absolute and relative paths" if texts else "commonpath() arg is an empty sequence")
    return "/" * isabs(texts[0]) + "/".join(commonprefix([_parts(text) for text in texts]))


def relpath(path: Any, start: Any = ".") -> str:
    """The way to `path` from `start`."""
    if not path:
        raise ValueError("no path specified")
    target, origin = _parts(abspath(path)), _parts(abspath(start))
    shared = len(commonprefix([target, origin]))
    return "/".join([".."] * (len(origin) - shared) + target[shared:]) or "."


def expanduser(path: Any) -> str:
    """Replace a first part of `~` by the home folder."""
    text: str = _os.fspath(path)
    if text.partition("/")[0] != "~" or "HOME" not in _os.environ:
        return text
    return _os.environ["HOME"].rstrip("/") + text[1:] or "/"


def expandvars(path: Any) -> str:
    """Replace `$name` and `${name}` by those environment variables that are set."""
    import re

    return re.sub(r"(?a)\$(?:(\w+)|\{([^}]*)\})", lambda m: _os.environ.get(m[1] or m[2], m[0]), _os.fspath(path))


def _kind(path: Any, follow_symlinks: bool = True) -> int | None:
    """The bits of the file's mode that give its type, or None if there is no such file."""
    try:
        return _os.stat(path, follow_symlinks=follow_symlinks).st_mode & 0o170000
    except (OSError, ValueError):
        return None


def exists(path: Any) -> bool:
    """Whether anything is at the path."""
    return _kind(path) is not None


def lexists(path: Any) -> bool:
    """Whether anything, even a broken link, is at the path."""
    return _kind(path, follow_symlinks=False) is not None


def isfile(path: Any) -> bool:
    """Whether the path names an ordinary file."""
    return _kind(path) == 0o100000


def isdir(s: Any) -> bool:
    """Whether the path names a folder."""
    return _kind(s) == 0o040000


def islink(path: Any) -> bool:
    """Whether the path names a symbolic link."""
    return _kind(path, follow_symlinks=False) == 0o120000


def getsize(filename: Any) -> int:
    """The size in bytes."""
    return _os.stat(filename).st_size


def getmtime(filename: Any) -> float:
    """When the content last changed."""
    return _os.stat(filename).st_mtime


def getatime(filename: Any) -> float:
    """When the file was last read."""
    return _os.stat(filename).st_atime


def getctime(filename: Any) -> float:
    """When the content or the details last changed."""
    return _os.stat(filename).st_ctime
