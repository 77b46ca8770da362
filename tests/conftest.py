import os
import sys
from pathlib import Path

import pytest
import toy_airline

# The tests' networks are tiny, so compiling them well would take longer than running them.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1"
# What one worker or module has compiled serves the others, and the next run.
os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "jax")
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests run in one worker, and so do all that share a slow fixture."""
    for item in items:
        group = "shared" if {"predictor", "traffic_core"} & {*item.fixturenames} else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def predictor():
    """A small model of the toy airline's first thirty days."""
    from skyrelay.flight.predictor import Predictor
    from skyrelay.flight.training import Effort

    effort = Effort(questions=2000, updates=800, iterations=2)
    return Predictor.train(toy_airline.flights(range(30)), effort=effort)


@pytest.fixture(scope="session")
def model(predictor, tmp_path_factory):
    """The same, as a file."""
    path = tmp_path_factory.mktemp("model") / "toy.skyrelay"
    predictor.save(path)
    return path


@pytest.fixture(scope="session")
def traffic_core():
    """Not imported at collection: its first import makes folders, over which workers would race."""
    return pytest.importorskip("traffic.core", reason="traffic needs Python 3.14")


@pytest.fixture(scope="module", autouse=True)
def _room_to_compile(request):
    """Compiled code takes memory maps, of which a process has only so many."""
    yield
    if request.path.parent.name not in ("cli", "flight") and "jax" in sys.modules:
        sys.modules["jax"].clear_caches()
