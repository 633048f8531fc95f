from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match
    from typing import Any

ascii_lowercase = "abcdefghijklmnopqrstuvwxyz"
ascii_uppercase = ascii_lowercase.upper()
ascii_letters = ascii_lowercase + ascii_uppercase
digits = "0123456789"
hexdigits = digits + "abcdefABCDEF"
octdigits = digits[:8]
punctuation = "".join([chr(code) for code in range(33, 127) if not chr(code).isalnum()])
whitespace = " \t\n\r\v\f"
printable = digits + ascii_letters + punctuation + whitespace


def capwords(s: str, sep: str | None = None) -> str:
    """Capitalise each word."""
    return (sep or " ").join([word.capitalize() for word in s.split(sep)])


class Template:
    """Text with $name and ${name} placeholders."""

    delimiter = "$"
    idpattern = "(?a:[_a-z][_a-z0-9]*)"

    def __init__(self, template: str) -> None:
        import re

        self.template = template
        mark, name = re.escape(self.delimiter), self.idpattern
        forms = f"(?P<escaped>{mark})|(?P<named>{name})|{{(?P<braced>{name})}}|(?P<invalid>)"
        self.pattern = re.compile(f"{mark}(?:{forms})", re.IGNORECASE)

    def substitute(self, mapping: Any = None, /, **values: Any) -> str:
        """Fill every placeholder, or raise KeyError."""
        return self.pattern.sub(lambda found: self._fill(found, mapping, values), self.template)

    def safe_substitute(self, mapping: Any = None, /, **values: Any) -> str:
        """Fill the placeholders that have values and leave the others."""

        def fill(found: Match[str]) -> str:
            try:
                return found[0] if found["invalid"] is not None else self._fill(found, mapping, values)
            except KeyError:
                return found[0]

        return self.pattern.sub(fill, self.template)

    def is_valid(self) -> bool:
        return all(found["invalid"] is None for found in self.pattern.finditer(self.template))

    def get_identifiers(self) -> list[str]:
        names = [found["named"] or found["braced"] for found in self.pattern.finditer(self.template)]
        return list(dict.fromkeys(filter(None, names)))

    def _fill(self, found: Match[str], mapping: Any, values: dict[str, Any]) -> str:
        if name := found["named"] or found["braced"]:
            return str(values[name] if name in values or mapping is None else mapping[name])
        if found["escaped"]:
            return self.delimiter
        lines = self.template[: found.end()].splitlines()
        raise ValueError(f"Invalid placeholder in string: line {len(lines)}, col {len(lines[-1])}")
