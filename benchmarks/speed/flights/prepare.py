"""A model of simulated flights from Paris to Istanbul, and later flights just after take-off."""

import polars as pl
from region import traffic

from skyrelay import Predictor
from skyrelay.flight.training import Effort

ROUTE = "LFPG", "LTBA"

# Training for longer would change the weights, and not the work of predicting.
effort = Effort(questions=2000, updates=600, iterations=0)
Predictor.train(pl.concat(traffic(300, range(60), 0, ROUTE)), effort=effort).save("model")
later = pl.concat(traffic(1000, range(60, 70), 1, ROUTE))
row = pl.int_range(pl.len()).over("flight_id")
seen = later.filter(row < 6)
seen.write_parquet("1000.parquet")
seen.head(6).write_csv("1.csv")
