"""A reducer over sorted rows: each visitor's clicks, cut wherever half an hour passes."""


def sessions(key):
    start = latest = None

    def step(row, done):
        nonlocal start, latest
        if latest is None:
            start = row.second
        elif row.second - latest > 1800:
            yield key.visitor, latest - start
            start = row.second
        latest = row.second
        if done:
            yield key.visitor, latest - start

    return step


def job(read):
    found = read("clicks").map_reduce(
        reducer=sessions,
        group="visitor",
        sort="second",
        reducer_output_names=["visitor", "seconds"],
        reducer_output_types=["int", "int"],
    )
    return (found.seconds + 1).sum().execute()
