"""Seeded frames, often empty and full of nulls, beside the same rows as plain lists."""

import math
import random

COLUMNS = {"k": "int", "t": "string", "n": "int", "x": "float"}


def rows(seed):
    rng = random.Random(seed)
    nulls = rng.choice([0, 0.2, 0.7, 1])
    spread = rng.choice([3, 10**15])

    def maybe(value):
        return None if rng.random() < nulls else value

    return [
        {
            "id": number,
            "k": maybe(rng.randrange(-1, 3) * spread),
            "t": maybe(rng.choice(["", "a", "b", "杭州"])),
            "n": maybe(rng.randrange(-5, 6)),
            "x": maybe(rng.randrange(-8, 9) / 4),
        }
        for number in range(rng.choice([0, 1, 7, 30]))
    ]


def frame(rows):
    types = {"id": "int", **COLUMNS}
    return DataFrame({name: [row[name] for row in rows] for name in types}, as_type=types)


def null_first(value):
    return (value is not None, value or 0) if not isinstance(value, str) else (True, value)


def groups(rows, keys):
    found = {}
    for row in rows:
        found.setdefault(tuple(row[key] for key in keys), []).append(row)
    return found


def same(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) if isinstance(a, float) and isinstance(b, float) else a == b


def expect(label, expression, expected, ordered=True):
    actual = expression.execute().values
    if not ordered:
        actual, expected = sorted(actual, key=repr), sorted(expected, key=repr)
    assert same(actual, expected), f"{label}:\n  got      {actual}\n  expected {expected}"


def median(values):
    values = sorted(values)
    return (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2


def deviation(values, ddof):
    mean = sum(values) / len(values)
    freedom = len(values) - ddof
    return math.sqrt(sum((value - mean) ** 2 for value in values) / freedom) if freedom else None


def skipping_nulls(reduce):
    def reduced(values):
        present = [value for value in values if value is not None]
        return reduce(present) if present else None

    return reduced


REDUCTIONS = {
    "sum": skipping_nulls(sum),
    "min": skipping_nulls(min),
    "max": skipping_nulls(max),
    "mean": skipping_nulls(lambda values: sum(values) / len(values)),
    "median": skipping_nulls(median),
    "count": lambda values: sum(value is not None for value in values),
}
