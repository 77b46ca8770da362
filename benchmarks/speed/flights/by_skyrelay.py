"""From a table of recorded points to a table of predicted ones."""

import sys

from skyrelay import Predictor, read_flights
from speed.flights.warm import report_warm

predictor, seen = Predictor.load("model"), read_flights(sys.argv[1])
flights = seen["flight_id"].n_unique()
report_warm(lambda: predictor.predict(seen).height / flights, int(sys.argv[2]))
