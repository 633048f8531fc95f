from __future__ import annotations

import sys as _sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    def loads(s: str, **options: Any) -> Any: ...
    def dumps(obj: Any, **options: Any) -> str: ...
    def _raw_decode(s: str, idx: int, **hooks: Any) -> tuple[Any, int]: ...


# Scripts also reach these classes as `json.decoder.JSONDecodeError` and `json.encoder.JSONEncoder`.
decoder = encoder = _sys.modules["json.decoder"] = _sys.modules["json.encoder"] = _sys.modules[__name__]


class JSONDecodeError(ValueError):
    """Text that is not JSON."""

    __module__ = "json.decoder"

    def __init__(self, msg: str, doc: str, pos: int) -> None:
        self.msg, self.doc, self.pos = msg, doc, pos
        self.lineno, self.colno = doc.count("\n", 0, pos) + 1, pos - doc.rfind("\n", 0, pos)
        super().__init__(f"{msg}: line {self.lineno} column {self.colno} (char {pos})")


class JSONDecoder:
    """`loads` with its options kept."""

    def __init__(self, **options: Any) -> None:
        self._options = options

    def decode(self, s: str) -> Any:
        return loads(s, **self._options)

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        """The value that begins at `idx`, and where it ends."""
        return _raw_decode(s, idx, **self._options)


class JSONEncoder:
    """`dumps` with its options kept. Override `default` to write other types."""

    def __init__(self, *, default: Any = None, **options: Any) -> None:
        self._options = options
        if default is not None:
            self.default = default  # type: ignore[method-assign]

    def default(self, o: Any) -> Any:
        raise TypeError(f"Object of type {type(o).__name__} is not JSON serializable")

    def encode(self, o: Any) -> str:
        return dumps(o, default=self.default, **self._options)

    def iterencode(self, o: Any) -> Iterator[str]:
        yield JSONEncoder.encode(self, o)


def load(fp: Any, **options: Any) -> Any:
    """`loads` for the content of a file."""
    return loads(fp.read(), **options)


def dump(obj: Any, fp: Any, **options: Any) -> None:
    """Write `dumps` of a value to a file."""
    fp.write(dumps(obj, **options))
