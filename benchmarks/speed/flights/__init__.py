"""Predicting simulated flights from Paris to Istanbul, which take about 550 steps of 20 s."""

from speed.race import Entrant, Race

IMPORT_JAX = "flights.as_process jax"

RACES = (
    Race(
        "one flight, warm",
        "steps",
        Entrant("skyrelay", "flights.by_skyrelay 1.csv 200"),
        (Entrant("Stable-Baselines3 policy", "flights.by_sb3", "sb3", target=10),),
        preparation="flights.prepare",
    ),
    Race(
        "1,000 flights, warm",
        "steps a flight",
        Entrant("skyrelay", "flights.by_skyrelay 1000.parquet 3"),
        (Entrant("OpenAP's generator", "flights.by_openap", "openap", target=5),),
    ),
    Race(
        "`skyrelay --help`",
        "",
        Entrant("skyrelay", "flights.as_process help"),
        (Entrant("`import jax`", IMPORT_JAX, target=1 / 0.4),),
    ),
    Race(
        "`skyrelay predict`, one flight",
        "",
        Entrant("skyrelay", "flights.as_process predict"),
        (Entrant("`import jax`", IMPORT_JAX, target=1 / 3),),
    ),
    Race(
        "the same, the first time after installing",
        "",
        Entrant("skyrelay", "flights.as_process first"),
        (Entrant("`import jax`", IMPORT_JAX),),
    ),
)
