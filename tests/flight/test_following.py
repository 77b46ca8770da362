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


@pytest.mark.parametrize("method", ["bc", "sqil", "shail"])
def test_a_flat_policy_follows_the_route_lands_and_is_saved_whole(
    predictor, demos, method, tmp_path
):
    policy = follower(predictor.policy, demos, method, iterations=1, seed=0)
    flat = replace(predictor, policy=policy, findings=replace(predictor.findings, method=method))
    points = flat.forecast(SEEN).points
    scores = errors(SEEN, points, TRUTH)
    assert scores["arrived"] == 1
    assert scores["path_km"] < 15  # the routes bow by 40 to 90 km

    flat.save(tmp_path / "model")
    assert_same_answer(Predictor.load(tmp_path / "model").forecast(SEEN).points, points)


def test_an_unknown_method_is_refused_before_anything_is_read():
    with pytest.raises(InputError, match="one of relay, relay-imitation, bc, sqil, shail"):
        Predictor.train("no such folder", method="gail")
