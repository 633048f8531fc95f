"""Random chains of steps give what plain loops give."""

import operator
import random

from random_data import REDUCTIONS, deviation, expect, frame, groups, null_first, rows, skipping_nulls


def strict(function):
    return lambda *values: None if None in values else function(*values)


def number(rng, depth):
    """An integer expression, as a function of a frame and as one of a row."""
    if depth == 0:
        return (lambda df: df.n), (lambda row: row["n"])
    (left, left_of), (right, right_of) = number(rng, depth - 1), number(rng, rng.randrange(depth))
    constant, kind = rng.choice([-3, 2, 7]), rng.randrange(5)
    if kind == 0:
        op = rng.choice([operator.add, operator.sub])
        return (lambda df: op(left(df), right(df))), (lambda row: strict(op)(left_of(row), right_of(row)))
    if kind == 1:
        op = rng.choice([operator.mul, operator.floordiv, operator.mod])
        return (lambda df: op(left(df), constant)), (lambda row: strict(op)(left_of(row), constant))
    if kind == 2:
        return (lambda df: left(df).fillna(constant)), (lambda row: constant if left_of(row) is None else left_of(row))
    if kind == 3:
        # The branch must not see the rows on which it would divide by zero.
        return (
            lambda df: (right(df) != 0).ifelse(left(df) // right(df), constant),
            lambda row: strict(operator.floordiv)(left_of(row), right_of(row)) if right_of(row) else constant,
        )
    return (lambda df: df.t.len() - left(df)), (lambda row: strict(lambda t, n: len(t) - n)(row["t"], left_of(row)))


def assign(rng, df, data):
    column, value_of = number(rng, 3)
    df = df.view()
    df["n"] = column(df)
    return df, [{**row, "n": value_of(row)} for row in data]


def keep(rng, df, data):
    (column, value_of), op = number(rng, 2), rng.choice([operator.lt, operator.ne, operator.ge])
    if rng.random() < 0.5:
        return df[op(column(df), 1) | df.x.isnull()], [r for r in data if strict(op)(value_of(r), 1) or r["x"] is None]
    return df[df.n != 0][12 % df.n == 0], [row for row in data if row["n"] and 12 % row["n"] == 0]


def above_mean(rng, df, data):
    mean = REDUCTIONS["mean"]([row["x"] for row in data])
    return df[df.x >= df.x.mean()], [row for row in data if strict(operator.ge)(row["x"], mean)]


def sort(rng, df, data):
    key, ascending = rng.choice("ktnx"), rng.random() < 0.5
    return df.sort(key, ascending), sorted(data, key=lambda row: null_first(row[key]), reverse=not ascending)


def cut(rng, df, data):
    start, stop = rng.randrange(3), rng.randrange(25)
    return df[start:stop], data[start:stop]


def double(rng, df, data):
    return df.union(df[df.n > 0]), data + [row for row in data if strict(operator.gt)(row["n"], 0)]


def cache(rng, df, data):
    return df.view().cache(), data


reductions = {
    **REDUCTIONS,
    "std": skipping_nulls(lambda values: deviation(values, 1)),
    "nunique": lambda values: len(set(values) - {None}),
}
checked = 0
for seed in range(60):
    rng, data = random.Random(seed), rows(seed)
    df = frame(data)
    for step in rng.choices([assign, keep, above_mean, sort, cut, double, cache], k=4):
        df, data = step(rng, df, data)
    expect(f"seed {seed}", df, [list(row.values()) for row in data])

    keys, value = rng.sample("kt", rng.choice([1, 2])), rng.choice("nx")
    found = sorted(groups(data, keys).items(), key=lambda group: [null_first(key) for key in group[0]])
    grouped = df.groupby(keys).agg([getattr(df[value], name)() for name in reductions], sort_by_name=False)
    reduced = [[*key, *[f([row[value] for row in members]) for f in reductions.values()]] for key, members in found]
    expect(f"seed {seed}, grouped", grouped, reduced)
    checked += 1
print(checked, "pipelines agree")
