"""Indexing, comprehensions, generators and sorting."""


def primes_below(limit: int) -> list[int]:
    is_prime = [True] * limit
    for n in range(2, limit):
        if is_prime[n]:
            for multiple in range(n * n, limit, n):
                is_prime[multiple] = False
    return [n for n in range(2, limit) if is_prime[n]]


primes = primes_below(2_000_000)
rows = [(p * 7919 % 1009, str(p)) for p in primes]
print(sum(sum(b - a for a, b in zip(primes, primes[1:], strict=False)) for _ in range(10)))
print(sorted(rows)[0], sorted(rows, key=lambda row: row[1])[-1], max(map(lambda row: row[0], rows)))
