"""A model of simulated flights from Paris to Istanbul, and later flights just after take-off."""

import polars as pl
from region import traffic

from skyrelay import Predictor
from skyrelay.flight.training import Effort

ROUTE, STEPS = ("LFPG", "LTBA"), 550

# Training for longer would change the weights, and not the work of predicting.
effort = Effort(questions=2000, updates=600, iterations=0)
predictor = Predictor.train(pl.concat(traffic(300, range(60), 0, ROUTE)), effort=effort)
predictor.save("model")
later = pl.concat(traffic(1000, range(60, 70), 1, ROUTE))
row = pl.int_range(pl.len()).over("flight_id")
seen = later.filter(row < 6)
seen.write_parquet("1000.parquet")
steps = predictor.predict(seen).group_by("flight_id").len().sort("flight_id")
nearest = steps["flight_id"][(steps["len"].cast(int) - STEPS).abs().arg_min() or 0]
seen.filter(flight_id=nearest).write_csv("1.csv")
