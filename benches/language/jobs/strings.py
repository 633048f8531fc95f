"""Formatting, splitting, slicing and joining text."""


def work(count: int) -> int:
    size, log = 0, ""
    for i in range(count):
        line = f" user{i % 1000},{i * 0.25:.2f},Shanghai Pudong,{i} "
        name, amount, place, number = line.strip().split(",")
        if name.startswith("user1") and "Pu" in place:
            log += name[4:] + ";"
        size += len("-".join([place.lower().replace(" ", "_"), name.upper()]))
        size += int(number) + int(float(amount)) + place.find("dong")
        for character in number:
            size += character == "7"
    return size + len(log)


print(work(400_000))
