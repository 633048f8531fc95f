"""The engine's own group-by and join give what Polars' give, whatever the keys look like."""

from odps.df import RandomScalar
from random_data import same

side = DataFrame({"i": list(range(500))})
base = side.join(side, mapjoin=True).append_id("id")[["id"]]
df = base.select("id", r=RandomScalar(1), u=RandomScalar(2), v=RandomScalar(3))
df["n"] = (df.u > 0.3).ifelse(((df.v - 0.5) * 2**44).floor(), None)
df["x"] = (df.v > 0.5).ifelse((df.u > 0.9).ifelse(float("nan"), df.u - 0.5), None)
df = df.cache()
spread = (df.r * 300).floor()
text = (df.v > 0.2).ifelse(spread.astype("string"), None)
checked = 0


def agree(label, frame, hint):
    global checked
    assert hint in frame.explain(), label
    results = []
    for options.df.optimize in (False, True):
        results.append([["nan" if cell != cell else cell for cell in row] for row in frame.execute().values])
    assert results[0] and same(*results), label
    checked += 1


KEYS = {
    "dense": spread - 150,
    "rising": df.id // 700,
    "falling": -df.id // 700,
    "null": (df.v > 0.2).ifelse(spread, None),
    "all null": (df.v > 2).ifelse(spread, None),
    "sparse": spread * 10**12,
    "one stray": (df.id == 200000).ifelse(10**15, spread),
    "skewed and rare": (df.v > 0.001).ifelse(7, df.id // 10),
    "least": spread + (-(2**63)),
    "greatest": (2**63 - 1) - spread,
    "text": text,
    "one long text": (df.id == 200000).ifelse("more than twelve bytes", text),
    "several": [text[:1], (df.u > 0.5).ifelse(spread % 3, None), (df.u > 0.2).ifelse(df.r > 0.5, None)],
    "two texts and a time": [text[:1], text[2:], (spread % 2).to_datetime()],
}
for label, key in KEYS.items():
    values = [getattr(df[name], reduction)() for name in "nx" for reduction in ("sum", "mean", "min", "max", "count")]
    agree(label, df.groupby(key).agg(values, df.count()), "a table for each thread")

many = base.join(DataFrame({"copy": [0, 1, 2, 3]}), mapjoin=True)
many = many.select("id", key=many.id * 10**9 + many["copy"] % 3, n=(many.id % 3 > 0).ifelse(many.id, None))
groups = many.groupby("key").agg(total=many.n.sum(), top=many.n.max(), known=many.n.count(), rows=many.count())
totals = [groups.count(), groups.total.sum(), groups.top.count(), groups.known.sum()]
agree("more groups than a table holds", groups.groupby("rows").agg(totals), "a table for each thread")

small = DataFrame({"k": [None, None, *range(-20, 200)], "label": [None, *map(str, range(221))], "spare": [0] * 222})
SPELLINGS = {
    "integer": lambda k: k,
    "short text": lambda k: k.astype("string"),
    "text of every length": lambda k: Scalar("\0").repeat(k % 16) + k.astype("string"),
}
for label, spell in SPELLINGS.items():
    large = df.select("id", key=spell(KEYS["null"]))
    table = small.select("label", "spare", key=spell(small.k))
    for how, right in [("inner", table), ("left", table), ("left", table.union(table[:9]))]:
        joined = large.join(right, on="key", how=how)
        agree((label, how), joined.groupby("label").agg(joined.id.sum(), joined.count()), "look-up")
print(checked, "results agree")
