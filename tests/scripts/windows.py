"""Window functions give what sorting each group by hand gives."""

import random

from random_data import REDUCTIONS, deviation, expect, frame, groups, null_first, rows, skipping_nulls

MOVING = {**REDUCTIONS, "std": skipping_nulls(lambda values: deviation(values, 0))}
FRAMES = [
    ({}, -99, 0),
    ({"preceding": 2}, -2, 0),
    ({"preceding": 1, "following": 3}, -1, 3),
    ({"preceding": (4, 2)}, -4, -2),
    ({"following": (1, 2)}, 1, 2),
]

checked = 0
for seed in range(60):
    rng, data = random.Random(seed), rows(seed)
    keys, order = rng.sample("kt", rng.choice([1, 2])), rng.sample("ktnx", rng.choice([1, 1, 2]))
    ascending, value, (bounds, first, last) = [rng.random() < 0.5 for _ in order], rng.choice("nx"), rng.choice(FRAMES)

    expected = {}
    for members in groups(data, keys).values():
        for key, rising in reversed(list(zip(order, ascending))):
            members.sort(key=lambda row, key=key: null_first(row[key]), reverse=not rising)
        marks, values = [[row[key] for key in order] for row in members], [row[value] for row in members]
        for place, row in enumerate(members):
            rank = marks.index(marks[place])
            framed = values[max(place + first, 0) : max(place + last + 1, 0)]
            expected[row["id"]] = [
                place + 1,
                rank + 1,
                len({tuple(mark) for mark in marks[: place + 1]}),
                (rank + marks.count(marks[place])) / len(members),
                values[place - 2] if place >= 2 else 9,
                *[reduce(framed) for reduce in MOVING.values()],
            ]

    df = frame(data)
    window = df.groupby(keys).sort(order, ascending)
    columns = [window.row_number(), window.rank(), window.dense_rank(), window.cume_dist(), window[value].lag(2, 9)]
    columns += [getattr(window[value], "cum" + name)(**bounds) for name in MOVING]
    expect(f"seed {seed}", df[columns], [expected[row["id"]] for row in data])
    checked += 1
print(checked, "windows agree")
