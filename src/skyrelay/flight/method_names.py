"""The methods that a predictor can be trained by. Importing their names needs no JAX."""

from typing import Literal, get_args

FlightMethod = Literal["relay", "relay-imitation", "bc", "sqil", "shail"]
METHODS = get_args(FlightMethod)
FLAT_METHODS = METHODS[2:]
