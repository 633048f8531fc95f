"""A generator that makes rows of a JSON document."""

import json


def lines(row):
    basket = json.loads(row.basket)
    for item in basket["items"]:
        yield item["sku"], item["count"] * item["price"] * (1 - basket.get("discount", 0))


def job(read):
    items = read("events").apply(lines, axis=1, names=["sku", "cost"], types=["string", "float"])
    return (items.cost * items.sku.len()).sum().execute()
