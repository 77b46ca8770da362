from dataclasses import replace

import numpy as np
import pytest
from toy_airline import assert_same_answer, cut, errors, flights

from skyrelay import InputError, Predictor
from skyrelay.flight.archive import Archive
from skyrelay.flight.demonstrations import demonstrations
from skyrelay.flight.following import follower
from skyrelay.flight.questions import Examiner

SEEN, TRUTH = cut(flights(range(40, 42)), 30)


@pytest.fixture(scope="module")
def demos(predictor):
    archive = Archive.of(predictor.history)
    examiner = Examiner(archive, np.arange(len(archive)), {}, False, np.random.default_rng(0))
    return demonstrations(archive, examiner.ask(400), None)


def flat(predictor, demos, method, iterations=0):
    policy = follower(predictor.policy, demos, method, iterations, seed=0)
    return replace(predictor, policy=policy, findings=replace(predictor.findings, method=method))


def test_a_flat_clone_keeps_near_the_route_and_is_saved_whole(predictor, demos, tmp_path):
    clone = flat(predictor, demos, "bc")
    points = clone.forecast(SEEN).points
    assert errors(SEEN, points, TRUTH)["path_km"] < 20  # the routes bow by 40 to 90 km

    clone.save(tmp_path / "model")
    assert_same_answer(Predictor.load(tmp_path / "model").forecast(SEEN).points, points)


def test_sqil_teaches_it_to_hold_the_route(predictor, demos):
    points = flat(predictor, demos, "sqil", 5).forecast(SEEN).points
    assert errors(SEEN, points, TRUTH)["path_km"] < 2


def test_shail_teaches_it_to_hold_the_route_and_arrive(predictor, demos):
    scores = errors(SEEN, flat(predictor, demos, "shail", 15).forecast(SEEN).points, TRUTH)
    assert scores["arrived"] > 0.8
    assert scores["path_km"] < 5


def test_an_unknown_method_is_refused_before_anything_is_read():
    with pytest.raises(InputError, match="one of relay, relay-imitation, bc, sqil, shail"):
        Predictor.train("no such folder", method="gail")
