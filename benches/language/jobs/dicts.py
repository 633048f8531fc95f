"""Counting and grouping by text, integer and tuple keys."""


def work(count: int) -> int:
    words = [f"w{i * 7919 % 5003}" for i in range(count)]
    counts: dict[str, int] = {}
    groups: dict[int, list[str]] = {}
    pairs: dict[tuple[int, int], int] = {}
    seen = set()
    for i, word in enumerate(words):
        counts[word] = counts.get(word, 0) + 1
        groups.setdefault(i % 997, []).append(word)
        pairs[i % 61, i % 67] = i
        if word not in seen:
            seen.add(word)
    return sum(len(word) * n for word, n in counts.items()) + len(groups) + len(pairs) + len(seen)


print(work(1_000_000))
