"""A thousand A320 flights of the same length, in the same steps."""

from openap import FlightGenerator

from speed.flights.warm import report_warm

FLIGHTS, CRUISE_M = 1000, 1_900_000

generator = FlightGenerator(ac="a320")


def generate() -> float:
    flights = (generator.complete(dt=20, range_cr=CRUISE_M, random=True) for _ in range(FLIGHTS))
    return sum(map(len, flights)) / FLIGHTS


report_warm(generate, 1)
