"""Every kind of join and set operation gives what nested loops give."""

import random
from collections import Counter

from random_data import expect, frame, rows


def equal(a, b):
    return a is not None and a == b


def less(a, b):
    return a is not None and b is not None and a < b


CONDITIONS = [
    (lambda a, b: a.k == b.k, lambda a, b: equal(a["k"], b["k"])),
    (lambda a, b: [b.t == a.t, a.n == b.x], lambda a, b: equal(a["t"], b["t"]) and equal(a["n"], b["x"])),
    (lambda a, b: [a.k == b.k, a.n < b.n], lambda a, b: equal(a["k"], b["k"]) and less(a["n"], b["n"])),
    (lambda a, b: [a.n == b.n, a.n == b.k], lambda a, b: equal(a["n"], b["n"]) and equal(a["n"], b["k"])),
    (lambda a, b: a.x < b.n, lambda a, b: less(a["x"], b["n"])),
]

checked = 0
for seed in range(60):
    rng, left_rows = random.Random(seed), rows(seed)
    left = frame(left_rows)
    right_rows = left_rows if seed % 5 == 0 else rows(seed + 1000)
    right = left if seed % 5 == 0 else frame(right_rows)

    (on, matches), how = rng.choice(CONDITIONS), rng.choice(["inner", "left", "right", "outer"])
    pairs = [[a["id"], b["id"]] for a in left_rows for b in right_rows if matches(a, b)]
    lone_left = [[a["id"], None] for a in left_rows if all(a["id"] != pair[0] for pair in pairs)]
    lone_right = [[None, b["id"]] for b in right_rows if all(b["id"] != pair[1] for pair in pairs)]
    pairs += (lone_left if how in ("left", "outer") else []) + (lone_right if how in ("right", "outer") else [])
    expect(f"seed {seed}, {how}", left.join(right, on, how, mapjoin=True)["id_x", "id_y"], pairs, ordered=False)

    ours, theirs = [Counter((row["k"], row["t"]) for row in side) for side in (left_rows, right_rows)]
    method, kept = rng.choice([("intersect", ours & theirs), ("setdiff", ours - theirs)])
    combined = getattr(left["k", "t"], method)(right["t", "k"])
    expect(f"seed {seed}, {method}", combined, [list(row) for row in kept.elements()], ordered=False)
    checked += 1
print(checked, "joins agree")
