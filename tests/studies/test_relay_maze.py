import numpy as np
import polars as pl
import pytest

from skyrelay.studies.relay_maze.agents import NAMES
from skyrelay.studies.relay_maze.benchmark import Benchmark
from skyrelay.studies.relay_maze.claims import judge
from skyrelay.studies.relay_maze.experiment import Outcome


@pytest.fixture(scope="module")
def giant():
    return Benchmark.named("giant", 1)


def test_the_replica_steps_as_ogbench_does(giant):
    assert giant.replica_error() < 0.07


def test_the_expert_follows_ogbenchs_oracle(giant):
    demos, env = giant.replica.demonstrations(20, 500, noise=0), giant.copies[0]
    rows = np.random.default_rng(0).choice(np.setdiff1d(range(20 * 501), demos.last), 200)
    for row in rows:
        place, goal = (
            np.array(demos.observations[x][row]) for x in ("observation", "desired_goal")
        )
        subgoal, cells_left = env.get_oracle_subgoal(place, goal)
        cells = np.argwhere(cells_left == cells_left[env.xy_to_ij(subgoal)])  # as good as it
        ways = np.array([env.ij_to_xy(cell) for cell in cells]) - place
        assert np.max(ways @ np.array(demos.actions[row]) / np.linalg.norm(ways, axis=1)) > 0.999


@pytest.mark.parametrize(("off_policy_steps", "holds"), [(300, True), (400, False)])
def test_off_policy_is_timed_against_when_on_policy_got_there_not_when_it_stopped(
    off_policy_steps, holds
):
    scores = pl.DataFrame({"agent": list(NAMES), "maze": "giant", "success": 1.0})
    curves = pl.DataFrame(
        {
            "agent": ["dapg"] * 4 + ["off_policy"] * 2,
            "maze": "giant",
            "mark": [0, 1, 2, 3, 0, 1],
            "steps": [0, 1000, 2000, 9000, 0, off_policy_steps],
            "success": [0.5, 0.6, 0.99, 1, 0.5, 0.98],
        }
    )
    assert judge(Outcome(scores, curves, {"giant": None}, {}, 0))[-1].holds is holds
