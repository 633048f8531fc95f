from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = {256: "ASCII", 2: "IGNORECASE", 32: "UNICODE", 8: "MULTILINE", 16: "DOTALL", 64: "VERBOSE"}


class RegexFlag(int):
    """Options of a pattern, combined with `|`."""

    def __or__(self, other: int) -> RegexFlag:
        return RegexFlag(int(self) | int(other))

    def __and__(self, other: int) -> RegexFlag:
        return RegexFlag(int(self) & int(other))

    __ror__, __rand__ = __or__, __and__

    @property
    def value(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return "|".join([f"re.{name}" for bit, name in _NAMES.items() if self & bit]) or "re.NOFLAG"

    __str__ = __repr__


ASCII, IGNORECASE, UNICODE, MULTILINE, DOTALL, VERBOSE = map(RegexFlag, _NAMES)
A, I, U, M, S, X = ASCII, IGNORECASE, UNICODE, MULTILINE, DOTALL, VERBOSE  # noqa: E741
NOFLAG = RegexFlag(0)


class error(Exception):
    """A pattern or a replacement is not valid."""

    def __init__(self, msg: str, pattern: Any = None, pos: int | None = None) -> None:
        self.msg, self.pattern, self.pos = msg, pattern, pos
        self.lineno = self.colno = None
        if pattern is not None and pos is not None:
            lines = pattern[:pos].split("\n")
            self.lineno, self.colno = len(lines), len(lines[-1]) + 1
            msg += f" at position {pos}" + (f" (line {self.lineno}, column {self.colno})" if "\n" in pattern else "")
        super().__init__(msg)
