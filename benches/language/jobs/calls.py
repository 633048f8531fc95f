"""Recursion, closures, defaults and keywords."""


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def scale(value: int, factor: int = 2, *, offset: int = 0) -> int:
    return value * factor + offset


def tally(count: int) -> int:
    total = 0

    def add(amount: int) -> None:
        nonlocal total
        total += amount

    for i in range(count):
        add(scale(i))
        add(scale(i, offset=1))
        add(abs(min(i, 5)))
    return total


print(fibonacci(32), tally(700_000))
