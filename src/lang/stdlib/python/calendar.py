from __future__ import annotations

import datetime as _datetime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(7)
mdays = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
# The year 2001 began on a Monday.
day_name = [f"{_datetime.date(2001, 1, day):%A}" for day in range(1, 8)]
month_name = ["", *(f"{_datetime.date(2001, month, 1):%B}" for month in range(1, 13))]
day_abbr = [name[:3] for name in day_name]
month_abbr = [name[:3] for name in month_name]


class IllegalMonthError(ValueError):
    pass


class IllegalWeekdayError(ValueError):
    pass


def isleap(year: int) -> bool:
    """Whether February has 29 days."""
    return year % (4 if year % 100 else 400) == 0


def leapdays(y1: int, y2: int) -> int:
    """How many leap years there are from `y1` up to but not including `y2`."""
    first, last = (year // 4 - year // 100 + year // 400 for year in (y1 - 1, y2 - 1))
    return last - first


def weekday(year: int, month: int, day: int) -> int:
    """From 0 for Monday. The calendar repeats every 400 years."""
    return _datetime.date(2000 + year % 400, month, day).weekday()


def monthrange(year: int, month: int) -> tuple[int, int]:
    """The weekday on which a month begins, and its length."""
    if not 1 <= month <= 12:
        raise IllegalMonthError(f"bad month number {month!r}; must be 1-12")
    return weekday(year, month, 1), 29 if month == 2 and isleap(year) else mdays[month]


def timegm(parts: Sequence[int]) -> int:
    """The timestamp of a time tuple in UTC."""
    year, month, day, hour, minute, second = parts[:6]
    days = (_datetime.date(year, month, 1) - _datetime.date(1970, 1, 1)).days + day - 1
    return days * 86400 + hour * 3600 + minute * 60 + second


def _weeks(days: Iterator[Any]) -> list[list[Any]]:
    return [list(week) for week in zip(*[days] * 7)]


class Calendar:
    """The days of a month, filled out to whole weeks."""

    def __init__(self, firstweekday: int = MONDAY) -> None:
        self.firstweekday = firstweekday

    def _days(self, year: int, month: int) -> range:
        """Days of the month, continued below 1 and beyond its end."""
        opening, length = monthrange(year, month)
        before = (opening - self.firstweekday) % 7
        return range(1 - before, length + 1 + -(before + length) % 7)

    def iterweekdays(self) -> Iterator[int]:
        return ((self.firstweekday + step) % 7 for step in range(7))

    def itermonthdates(self, year: int, month: int) -> Iterator[_datetime.date]:
        return (_datetime.date(year, month, 1) + _datetime.timedelta(day - 1) for day in self._days(year, month))

    def itermonthdays(self, year: int, month: int) -> Iterator[int]:
        length = monthrange(year, month)[1]
        return (day if 1 <= day <= length else 0 for day in self._days(year, month))

    def itermonthdays2(self, year: int, month: int) -> Iterator[tuple[int, int]]:
        return ((day, step % 7) for step, day in enumerate(self.itermonthdays(year, month), self.firstweekday))

    def monthdatescalendar(self, year: int, month: int) -> list[list[_datetime.date]]:
        return _weeks(self.itermonthdates(year, month))

    def monthdayscalendar(self, year: int, month: int) -> list[list[int]]:
        return _weeks(self.itermonthdays(year, month))

    def monthdays2calendar(self, year: int, month: int) -> list[list[tuple[int, int]]]:
        return _weeks(self.itermonthdays2(year, month))


class TextCalendar(Calendar):
    """A month as text."""

    def formatweekheader(self, width: int) -> str:
        names = day_name if width >= 9 else day_abbr
        return " ".join(names[day][:width].center(width) for day in self.iterweekdays())

    def formatmonth(self, theyear: int, themonth: int, w: int = 0, l: int = 0) -> str:  # noqa: E741
        width = max(w, 2)
        weeks = self.monthdayscalendar(theyear, themonth)
        lines = [f"{month_name[themonth]} {theyear}".center(7 * width + 6), self.formatweekheader(width)]
        lines += [" ".join(f"{day or '':>2}".center(width) for day in week) for week in weeks]
        return "".join(line.rstrip() + "\n" * max(l, 1) for line in lines)

    def prmonth(self, theyear: int, themonth: int, w: int = 0, l: int = 0) -> None:  # noqa: E741
        print(self.formatmonth(theyear, themonth, w, l), end="")


_shared = TextCalendar()
monthcalendar = _shared.monthdayscalendar
month, prmonth, weekheader = _shared.formatmonth, _shared.prmonth, _shared.formatweekheader


def firstweekday() -> int:
    """The day on which this module's functions begin a week."""
    return _shared.firstweekday


def setfirstweekday(firstweekday: int) -> None:
    """Choose the day on which this module's functions begin a week."""
    if not MONDAY <= firstweekday <= SUNDAY:
        raise IllegalWeekdayError(f"bad weekday number {firstweekday!r}; must be 0 (Monday) to 6 (Sunday)")
    _shared.firstweekday = firstweekday
