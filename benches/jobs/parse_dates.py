"""Dates in two formats, some of them broken."""

from datetime import datetime


def weekday(text):
    for layout in ("%Y-%m-%d %H:%M:%S", "%d/%m/%Y"):
        try:
            return datetime.strptime(text, layout).isoweekday()
        except ValueError:
            pass
    return None


def job(read):
    return read("events").written.map(weekday, rtype="int").sum().execute()
