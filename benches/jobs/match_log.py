"""A regular expression over the lines of a log."""

import re

REQUEST = re.compile(r'"(GET|POST) (/\w+)\S* HTTP/1\.[01]" (\d{3}) (\d+)')


def bytes_served(line):
    found = REQUEST.search(line)
    if found and found.group(3) == "200":
        return int(found.group(4))
    return 0


def job(read):
    return read("events").line.map(bytes_served, rtype="int").sum().execute()
