"""Calls every method with ill-fitting arguments, and runs whatever comes back. Only clear errors may come of it."""

import random
from datetime import date, datetime
from decimal import Decimal

import odps.df

df = DataFrame(
    {
        "n": [1, None, -(2**63), 2**63 - 1],
        "x": [0.5, None, float("nan"), float("inf")],
        "s": ["a,b:1", None, "", "杭州"],
        "b": [True, None, False, True],
        "t": [datetime(9999, 12, 31), None, datetime(1, 1, 1), datetime(2024, 2, 29)],
        "day": [date(9999, 12, 31), None, date(1, 1, 1), date(2024, 2, 29)],
        "d": [Decimal("1.5"), None, Decimal(0), Decimal("9" * 36)],
        "l": [[1, None], None, [], [2]],
        "m": [{"a": 1}, None, {}, {"b": None}],
    }
)
empty, groups = df[df.n == 0], df.groupby("b")
subjects = [df, empty, groups, df.execute(), odps.df, *df.columns, *empty.columns, *[groups[name] for name in "nsldt"]]
subjects += [df.n.max(), df.d.min(), Scalar("a"), NullScalar("string"), groups.x.sum()]
ODD = [None, 0, 1, 2, -1, 2**62, -(2**63), 0.5, float("nan"), "", "n", "s", "l", "(", "%", True, [], ["n", "s"], ["l"]]
ODD += [(1, 2), {"n": 1}, "string", "decimal", df, empty, *df.columns, df.n.sum(), groups, lambda *given: given[0]]
WRITES = {"persist", "batch_persist", "to_csv", "to_json", "to_excel", "to_parquet"}
OPERATORS = [
    lambda a, b: a + b,
    lambda a, b: b - a,
    lambda a, b: a * b,
    lambda a, b: a / b,
    lambda a, b: a // b,
    lambda a, b: b % a,
    lambda a, b: a**b,
    lambda a, b: a == b,
    lambda a, b: a < b,
    lambda a, b: a[b],
]
rng, tries, ran = random.Random(int(args.get("seed", 0))), int(args.get("tries", 2)), 0


def attempt(label, function, given):
    global ran
    try:
        result = function(*given) if callable(function) else function
        if isinstance(result, odps.df.Expr):
            repr(result.execute())
            result.explain()
            ran += 1
            result.compile()
    except Exception as error:
        if "internal error" in str(error) or "\0" in str(error) or "dtype" in str(error).replace("dtype=", ""):
            print(label, [getattr(value, "name", None) or type(value).__name__ for value in given], repr(error))


for number, subject in enumerate(subjects):
    for name in dir(subject):
        if not name.startswith("_") and name not in WRITES:
            for count in [0] + rng.choices([1, 1, 1, 2, 2, 3], k=tries):
                attempt((number, name), getattr(subject, name), rng.choices(ODD, k=count))
    if isinstance(subject, odps.df.Expr):
        for operator in OPERATORS * tries:
            attempt((number, OPERATORS.index(operator)), operator, [subject, rng.choice(ODD)])
print("survived", ran > 500)
