from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    class Error(Exception): ...

    def _reader(lines: Any, dialect: Dialect) -> Any: ...
    def _writer(write: Any, dialect: Dialect) -> Any: ...


QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE = range(4)


class Dialect:
    """How fields are separated and quoted."""

    delimiter = ","
    quotechar: str | None = '"'
    escapechar: str | None = None
    doublequote = True
    skipinitialspace = False
    lineterminator = "\r\n"
    quoting = QUOTE_MINIMAL
    strict = False


class excel(Dialect):
    pass


class excel_tab(excel):
    delimiter = "\t"


class unix_dialect(Dialect):
    lineterminator = "\n"
    quoting = QUOTE_ALL


_dialects: dict[str, Any] = {"excel": excel, "excel-tab": excel_tab, "unix": unix_dialect}
_OPTIONS = [name for name in vars(Dialect) if not name.startswith("_")]


def _settle(dialect: Any, options: dict[str, Any]) -> Dialect:
    base = get_dialect(dialect) if isinstance(dialect, str) else dialect
    for name in options:
        if name not in _OPTIONS:
            raise TypeError(f"{name!r} is an invalid keyword argument for this function")
    settled = Dialect()
    vars(settled).update({name: getattr(base, name) for name in _OPTIONS if hasattr(base, name)} | options)
    if settled.quotechar is None:
        settled.quoting = QUOTE_NONE
    return settled


def register_dialect(name: str, dialect: Any = "excel", **options: Any) -> None:
    """Give a name to a set of options."""
    _dialects[name] = _settle(dialect, options)


def get_dialect(name: str) -> Any:
    """The dialect of that name."""
    if name not in _dialects:
        raise Error("unknown dialect")
    return _dialects[name]


def unregister_dialect(name: str) -> None:
    """Forget a dialect."""
    get_dialect(name)
    del _dialects[name]


def list_dialects() -> list[str]:
    """The names of the dialects."""
    return list(_dialects)


def reader(lines: Iterable[str], /, dialect: Any = "excel", **options: Any) -> Any:
    """An iterator over the rows in some lines, each a list of strings."""
    return _reader(iter(lines), _settle(dialect, options))


def writer(file: Any, /, dialect: Any = "excel", **options: Any) -> Any:
    """An object that writes rows to a file."""
    if not hasattr(file, "write"):
        raise TypeError('argument 1 must have a "write" method')
    return _writer(file.write, _settle(dialect, options))


class DictReader:
    """Reads each row as a dict. The keys are `fieldnames`, or else the first row."""

    def __init__(
        self,
        f: Any,
        fieldnames: Any = None,
        restkey: Any = None,
        restval: Any = None,
        dialect: Any = "excel",
        **kwds: Any,
    ) -> None:
        self.reader = reader(f, dialect, **kwds)
        self._fieldnames, self.restkey, self.restval, self.dialect = fieldnames, restkey, restval, dialect

    @property
    def fieldnames(self) -> Any:
        if self._fieldnames is None:
            self._fieldnames = next(self.reader, None)
        return self._fieldnames

    @fieldnames.setter
    def fieldnames(self, names: Any) -> None:
        self._fieldnames = names

    @property
    def line_num(self) -> Any:
        return self.reader.line_num

    def __iter__(self) -> DictReader:
        return self

    def __next__(self) -> dict[Any, Any]:
        names = self._fieldnames or self.fieldnames
        while not (row := next(self.reader)):
            pass
        record = dict(zip(names, row))
        if len(row) > len(names):
            record[self.restkey] = row[len(names) :]
        elif len(row) < len(names):
            record.update(dict.fromkeys(names[len(row) :], self.restval))
        return record


class DictWriter:
    """Writes dicts as rows, in the order of `fieldnames`."""

    def __init__(
        self,
        f: Any,
        fieldnames: Any,
        restval: Any = "",
        extrasaction: str = "raise",
        dialect: Any = "excel",
        **kwds: Any,
    ) -> None:
        if extrasaction.lower() not in ("raise", "ignore"):
            raise ValueError(f"extrasaction ({extrasaction}) must be 'raise' or 'ignore'")
        self.writer = writer(f, dialect, **kwds)
        self.fieldnames, self.restval, self.extrasaction = fieldnames, restval, extrasaction

    def writeheader(self) -> Any:
        return self.writer.writerow(self.fieldnames)

    def writerow(self, rowdict: Any) -> Any:
        if self.extrasaction == "raise" and (extra := rowdict.keys() - self.fieldnames):
            raise ValueError(f"dict contains fields not in fieldnames: {', '.join(map(repr, extra))}")
        return self.writer.writerow([rowdict.get(name, self.restval) for name in self.fieldnames])

    def writerows(self, rowdicts: Iterable[Any]) -> None:
        for rowdict in rowdicts:
            self.writerow(rowdict)
