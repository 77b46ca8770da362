"""A thousand A320 flights of the same length, in the same steps."""

import time

from openap import FlightGenerator

from speed.race import report

FLIGHTS, CRUISE_M = 1000, 1_900_000

generator = FlightGenerator(ac="a320")


def generate(count: int = FLIGHTS) -> float:
    flights = (generator.complete(dt=20, range_cr=CRUISE_M, random=True) for _ in range(count))
    return sum(map(len, flights)) / count


generate(10)
start = time.perf_counter()
steps = generate()
report(time.perf_counter() - start, steps)
