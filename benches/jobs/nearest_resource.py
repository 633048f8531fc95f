"""The nearest of a small table's points, which the function is given as a resource."""

import math


def nearest(resources):
    depots = [(math.radians(depot.latitude), math.radians(depot.longitude)) for depot in resources[0]]

    def kilometres(place):
        north, east, least = math.radians(place.latitude), math.radians(place.longitude), 1.0
        for depot_north, depot_east in depots:
            across = math.cos(north) * math.cos(depot_north) * math.sin((depot_east - east) / 2) ** 2
            least = min(least, math.sin((depot_north - north) / 2) ** 2 + across)
        return 2 * 6371 * math.asin(math.sqrt(least))

    return kilometres


def job(read):
    distances = read("homes").apply(nearest, axis=1, reduce=True, types="float", resources=[read("depots")])
    return distances.sum().execute()
