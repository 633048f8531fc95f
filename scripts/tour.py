"""A tour of the DataFrame, on the sample tables. Run it with: odsh scripts/tour.py"""

from odps import ODPS
from odps.df import DataFrame

o = ODPS()
iris = DataFrame(o.get_table("pyodps_iris"))

print("Filter, sort and slice. Nothing runs until execute() or head():")
print(iris[iris.sepallength < 5].sort("sepalwidth")[:3].execute())

print("\nCompute a column, and reduce it for each species:")
iris["area"] = iris.petallength * iris.petalwidth
print(iris.groupby("name").agg(iris.area.mean(), flowers=iris.count()).execute())

print("\nThe longest sepal of each species, by a window:")
ranked = iris["name", "sepallength", iris.groupby("name").row_number("sepallength", ascending=False)]
print(ranked[ranked.row_number == 1].exclude("row_number").execute())

print("\nScale a column to run from 0 to 1:")
print(iris["name", "area"].min_max_scale(columns=["area"], preserve=True).tail(3))

print("\nSpread one column's values over several:")
iris["size"] = (iris.sepallength > 5.8).ifelse("long", "short")
print(iris.pivot_table(rows="name", columns="size", values="area", aggfunc="count", fill_value=0).execute())

print("\nSee what would run:")
print(iris[iris.name == "Iris-setosa"].sort("area")[:3]["name", "area"].explain())
