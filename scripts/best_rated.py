"""The ten best-rated categories: a large table joined to a small one. Run it with: odsh scripts/best_rated.py"""

from odps import ODPS

o = ODPS()
ratings = o.get_table("ratings").to_df()
products = o.get_table("products").to_df()

print(ratings.merge(products, on="product").groupby("category").rating.mean().nlargest(10).execute())
