import jax
import numpy as np
import pytest
from toy_airline import cut, flights

from skyrelay.flight import compiled
from skyrelay.flight.compiled import Compiled


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "_folder", lambda: tmp_path)
    monkeypatch.setattr(compiled, "_programs", {})
    return tmp_path


def test_a_program_is_traced_once_until_the_source_changes(predictor, cache, monkeypatch):
    traced = []

    def widened(policy, x):
        traced.append(x.shape)
        return (policy.high.widening * x,)

    def in_a_new_process():
        compiled._programs.clear()
        return Compiled(predictor.policy)(widened, np.float32([1, 2]))[0]

    expected = float(predictor.policy.high.widening) * np.array([1, 2])
    for _ in range(2):
        np.testing.assert_allclose(in_a_new_process(), expected)
    assert len(traced) == 1
    monkeypatch.setattr(compiled, "_version", lambda: "a later one")
    in_a_new_process()
    assert len(traced) == 2
    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:100])
    np.testing.assert_allclose(in_a_new_process(), expected)


def test_only_so_many_programs_are_kept(predictor, cache, monkeypatch):
    monkeypatch.setattr(compiled, "MOST_KEPT", 2)
    for length in 1, 2, 3:
        Compiled(predictor.policy)(lambda policy, x: (2 * x,), np.ones(length, np.float32))
    assert len(list(cache.iterdir())) == 2


def test_other_numbers_of_flights_points_and_draws_compile_nothing(predictor, caplog):
    predictor.predict(cut(flights([40]), 30)[0], samples=3)
    predictor.predict(cut(flights(range(40, 43)), 30)[0])
    with jax.log_compiles():
        for days, seen, samples in (1, 7, 0), (2, 90, 1), (19, 50, 5):
            predictor.predict(cut(flights(range(40, 40 + days)), seen)[0], samples=samples)
    assert "Compiling" not in caplog.text
