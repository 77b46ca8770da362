"""Predicting simulated flights from Paris to Istanbul, which take about 550 steps of 20 s."""

from functools import partial

from speed.race import Entrant, Race

IMPORT_JAX = "flights.as_process jax"
on_the_model = partial(Race, preparation="flights.prepare")

RACES = (
    on_the_model(
        "one flight, warm",
        "steps",
        Entrant("skyrelay", "flights.by_skyrelay 1.csv 200"),
        (Entrant("Stable-Baselines3 policy", "flights.by_sb3", "sb3", target=10),),
    ),
    on_the_model(
        "1,000 flights, warm",
        "steps a flight",
        Entrant("skyrelay", "flights.by_skyrelay 1000.parquet 3"),
        (Entrant("OpenAP's generator", "flights.by_openap", "openap", target=5),),
    ),
    on_the_model(
        "`skyrelay --help`",
        "",
        Entrant("skyrelay", "flights.as_process help"),
        (Entrant("`import jax`", IMPORT_JAX, target=1 / 0.4),),
    ),
    on_the_model(
        "`skyrelay predict`, one flight",
        "",
        Entrant("skyrelay", "flights.as_process predict"),
        (Entrant("`import jax`", IMPORT_JAX, target=1 / 3),),
    ),
    on_the_model(
        "the same, the first time after installing",
        "",
        Entrant("skyrelay", "flights.as_process first"),
        (Entrant("`import jax`", IMPORT_JAX),),
    ),
)
