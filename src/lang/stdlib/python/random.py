from __future__ import annotations

import math as _math
from bisect import bisect as _bisect
from itertools import accumulate as _accumulate
from operator import index as _index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import MutableSequence, Sequence
    from typing import Any

    class _Twister:
        def seed(self, a: Any = None) -> None: ...
        def random(self) -> float: ...
        def getrandbits(self, k: int) -> int: ...
        def _below(self, limit: int) -> int: ...
        def _words(self) -> Any: ...
        def _set_words(self, words: Any) -> None: ...


# Each method draws from the generator exactly as CPython's does, so that a seed gives the same sequence.
class Random(_Twister):
    """A generator of random numbers with its own state."""

    def __init__(self, x: Any = None) -> None:
        self.seed(x)

    def seed(self, a: Any = None) -> None:
        super().seed(a)
        self._spare_normal: float | None = None

    def getstate(self) -> tuple[Any, ...]:
        return 3, self._words(), self._spare_normal

    def setstate(self, state: tuple[Any, ...]) -> None:
        _, words, self._spare_normal = state
        self._set_words(words)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.getstate()

    __setstate__ = setstate

    def randbytes(self, n: int) -> bytes:
        return self.getrandbits(8 * n).to_bytes(n, "little")

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None:
            if _index(start) <= 0:
                raise ValueError("empty range for randrange()")
            return self._below(start)
        width = _index(stop) - _index(start)
        if _index(step) == 0:
            raise ValueError("zero step for randrange()")
        count = -(-width // step)
        if count <= 0:
            raise ValueError("empty range for randrange()" + (f" ({start}, {stop}, {width})" if step == 1 else ""))
        return start + step * self._below(count)

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[Any]) -> Any:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        for last in range(len(x) - 1, 0, -1):
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population: Sequence[Any], k: int, *, counts: Any = None) -> list[Any]:
        if isinstance(population, (set, frozenset, dict)) or not hasattr(population, "__getitem__"):
            raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
        if counts is None:
            return [population[position] for position in self._positions(len(population), k)]
        ends = list(_accumulate(counts))
        if len(ends) != len(population):
            raise ValueError("The number of counts does not match the population")
        return [population[_bisect(ends, position)] for position in self._positions(ends[-1], k)]

    def _positions(self, size: int, count: int) -> list[int]:
        """`count` different positions below `size`."""
        if not 0 <= count <= size:
            raise ValueError("Sample larger than population or is negative")
        if size > 21 + (4 ** _math.ceil(_math.log(count * 3, 4)) if count > 5 else 0):
            drawn: dict[int, None] = {}
            while len(drawn) < count:
                drawn[self._below(size)] = None
            return list(drawn)
        unused, chosen = list(range(size)), []
        for _ in range(count):
            place = self._below(len(unused))
            unused[place], unused[-1] = unused[-1], unused[place]
            chosen.append(unused.pop())
        return chosen

    def choices(self, population: Sequence[Any], weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> Any:
        size = len(population)
        if weights is None and cum_weights is None:
            return [population[int(self.random() * size)] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        ends = list(_accumulate(weights)) if cum_weights is None else cum_weights
        if len(ends) != size:
            raise ValueError("The number of weights does not match the population")
        total = float(ends[-1])
        if not 0 < total < _math.inf:
            raise ValueError(f"Total of weights must be {'greater than zero' if total <= 0 else 'finite'}")
        return [population[_bisect(ends, self.random() * total, 0, size - 1)] for _ in range(k)]

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        draw = self.random()
        if mode is not None and low == high:
            return low
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if draw > peak:
            return high + (low - high) * _math.sqrt((1.0 - draw) * (1.0 - peak))
        return low + (high - low) * _math.sqrt(draw * peak)

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        # The Box-Muller transform gives two values at a time.
        normal, self._spare_normal = self._spare_normal, None
        if normal is None:
            angle = self.random() * _math.tau
            radius = _math.sqrt(-2.0 * _math.log(1.0 - self.random()))
            normal, self._spare_normal = _math.cos(angle) * radius, _math.sin(angle) * radius
        return mu + normal * sigma

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        # Kinderman and Monahan's ratio of uniforms.
        scale = 4 * _math.exp(-0.5) / _math.sqrt(2.0)
        while True:
            above, below = self.random() - 0.5, 1.0 - self.random()
            normal = scale * above / below
            if normal * normal / 4.0 <= -_math.log(below):
                return mu + normal * sigma

    def lognormvariate(self, mu: float, sigma: float) -> float:
        return _math.exp(self.normalvariate(mu, sigma))

    def expovariate(self, lambd: float) -> float:
        return -_math.log(1.0 - self.random()) / lambd

    def paretovariate(self, alpha: float) -> float:
        return _math.pow(1.0 - self.random(), -1.0 / alpha)

    def weibullvariate(self, alpha: float, beta: float) -> float:
        return alpha * _math.pow(self.expovariate(1.0), 1.0 / beta)


_shared = Random()
globals().update({name: getattr(_shared, name) for name in dir(Random) if not name.startswith("_")})
