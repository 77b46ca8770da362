"""Learn from recorded flights, and predict the rest of a flight with Relay Policy Learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skyrelay.problems import DivergenceError, InputError

if TYPE_CHECKING:
    from skyrelay.flight.cluster import predict_files
    from skyrelay.flight.evaluation import evaluate
    from skyrelay.flight.predictor import Predictor
    from skyrelay.learn.episodes import Episodes
    from skyrelay.learn.policy import Policy
    from skyrelay.learn.simulator import Simulator
    from skyrelay.tracks.reading import read_flights

__all__ = [
    "DivergenceError",
    "Episodes",
    "InputError",
    "Policy",
    "Predictor",
    "Simulator",
    "evaluate",
    "predict_files",
    "read_flights",
]

# Loaded on first use, so that reading files or asking for help never waits for JAX.
_HOMES = {
    "Episodes": "skyrelay.learn.episodes",
    "Policy": "skyrelay.learn.policy",
    "Predictor": "skyrelay.flight.predictor",
    "Simulator": "skyrelay.learn.simulator",
    "evaluate": "skyrelay.flight.evaluation",
    "predict_files": "skyrelay.flight.cluster",
    "read_flights": "skyrelay.tracks.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skyrelay' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
