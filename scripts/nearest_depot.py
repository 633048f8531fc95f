"""The nearest depot to each place, from the distances between all pairs. Run it with: odsh scripts/nearest_depot.py"""

from odps import ODPS

EARTH_RADIUS_KM = 6371

o = ODPS()
places = o.get_table("coordinates1").to_df()
depots = o.get_table("coordinates2").to_df()

# With no condition, a mapjoin pairs every row with every row.
pairs = places.join(depots, mapjoin=True, suffixes=("", "_depot"))
north = (pairs.latitude_depot - pairs.latitude).radians()
east = (pairs.longitude_depot - pairs.longitude).radians()
cosines = pairs.latitude.radians().cos() * pairs.latitude_depot.radians().cos()
haversine = (north / 2).sin() ** 2 + cosines * (east / 2).sin() ** 2
pairs["km"] = 2 * EARTH_RADIUS_KM * haversine.sqrt().arcsin()

nearest = pairs[pairs.groupby("id").row_number("km") == 1]["id", "id_depot", "km"]
print(pairs.count().execute(), "pairs. The places that are farthest from any depot:")
print(nearest.nlargest(5, "km").execute())
