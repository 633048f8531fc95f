"""Attributes, methods, properties, operators and new instances."""


class Vector:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y)

    def dot(self, other: "Vector") -> float:
        return self.x * other.x + self.y * other.y

    @property
    def size(self) -> float:
        return self.dot(self)


class Total:
    def __init__(self) -> None:
        self.count = 0
        self.sum = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.sum += value


def walk(steps: int) -> float:
    position, step, total = Vector(0.0, 0.0), Vector(0.5, 0.25), Total()
    for _ in range(steps):
        position = position + step
        total.add(position.dot(step))
        total.add(position.size)
    return total.sum / total.count


print(walk(1_000_000))
