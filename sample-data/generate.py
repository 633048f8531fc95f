"""Write every sample table but the iris data: python3 sample-data/generate.py."""

import csv
import random
import string
from collections.abc import Iterable, Sequence
from pathlib import Path

FOLDER = Path(__file__).parent
CATEGORIES = [
    "bikes",
    "books",
    "cameras",
    "coffee",
    "games",
    "garden",
    "kitchen",
    "lamps",
    "music",
    "paint",
    "pets",
    "shoes",
    "tents",
    "tools",
    "toys",
]
NUTRIENTS = ["fat", "fibre", "protein", "salt", "sugar"]
chance = random.Random(1936)


def write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    with open(FOLDER / f"{name}.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def places(name: str, prefix: str, count: int) -> None:
    rows = [
        [round(chance.uniform(-60, 70), 6), round(chance.uniform(-180, 180), 6), f"{prefix}{number}"]
        for number in range(count)
    ]
    write(name, "latitude longitude id", rows)


def shop() -> None:
    names = sorted({"".join(chance.choices(string.ascii_uppercase, k=4)) for _ in range(300)})
    category = {name: chance.choice(CATEGORIES) for name in names}
    quality = {name: chance.uniform(2.2, 4.4) for name in CATEGORIES}
    write("products", "product category", category.items())
    rows = [
        [name, min(5, max(1, round(chance.gauss(quality[category[name]], 1)))), round(chance.expovariate(1 / 30), 2)]
        for name in chance.choices(names, k=5000)
    ]
    write("ratings", "product rating value", rows)


def small_tables() -> None:
    wells = [[chance.choice(["north", "south"]), number, round(chance.uniform(5, 60), 1)] for number in range(8)]
    write("wells", "name id depth", wells)

    readings = [
        [
            number,
            f"probe{number}",
            *(round(chance.uniform(1, 9), 1) if chance.random() < 0.7 else None for _ in range(4)),
        ]
        for number in range(8)
    ]
    write("readings", "id name f1 f2 f3 f4", readings)

    prices = {"bread": 3.25, "jam": 4.5, "tea": 2.75}
    sales = [
        [chance.choice(["mall", "pier"]), chance.choice(["down", "up"]), item, chance.randint(1, 9), prices[item]]
        for item in chance.choices(list(prices), k=16)
    ]
    write("sales", "shop floor item units price", sales)

    meals = [
        [meal, ",".join(f"{key}={chance.randint(1, 200) / 10}" for key in sorted(chance.sample(NUTRIENTS, 3)))]
        for meal in ["soup", "salad", "noodles", "curry", "cake"]
    ]
    write("meals", "name kv", meals)

    subjects, verbs = ["The cat", "A dog", "The fox", "A crow"], ["sees", "follows", "hides from"]
    sentences = [
        [f"{chance.choice(subjects)} {chance.choice(verbs)} {chance.choice(subjects).lower()}"] for _ in range(12)
    ]
    write("sentences", "sentence", sentences)
    write("stop_words", "stops", [["a"], ["from"], ["the"]])


if __name__ == "__main__":
    places("coordinates1", "place", 2000)
    places("coordinates2", "depot", 100)
    shop()
    small_tables()
