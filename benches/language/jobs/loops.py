"""Integer and float arithmetic in loops, in a function and at the top level."""


def longest_collatz(limit: int) -> int:
    longest = 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        if steps > longest:
            longest = steps
    return longest


def escape_time(x: float, y: float) -> int:
    a = b = 0.0
    for step in range(100):
        a, b = a * a - b * b + x, 2 * a * b + y
        if a * a + b * b > 4.0:
            return step
    return 100


total = 0
for i in range(1_000_000):
    total += i * i % 7
print(total, longest_collatz(50_000))
print(sum(escape_time(x / 100 - 2, y / 100 - 1) for x in range(300) for y in range(200)))
