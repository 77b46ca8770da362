import numpy as np
import polars as pl
import pytest

from skyrelay.learn.planning import Dynamics
from skyrelay.report.study import write_study
from skyrelay.studies.value_prior import QUICK, reproduce
from skyrelay.studies.value_prior.claims import lead
from skyrelay.studies.value_prior.experiment import Condition, mentor_of
from skyrelay.worlds.grids import maze, maze_rewards


def test_a_quick_run_beats_maximum_likelihood_and_writes_its_page(tmp_path):
    study = reproduce(QUICK, [0])
    assert study.claims[0].holds
    assert study.results["value"]["plain"]["mean"] < study.results["likelihood"]["plain"]["mean"]
    write_study(tmp_path / "page.html", study)
    assert "The mentor and its estimates" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("foresight", [True, False])
def test_a_mentor_earns_the_share_of_the_best_value_that_is_asked(foresight):
    task = maze(maze_rewards(0, 12))
    world, mentor = Dynamics.of(task), mentor_of(task, 0.8, foresight, np.random.default_rng(0))
    best = world.best_values(task.max_steps, 1)[0, 0].max()
    assert world.value(mentor, 1) / best == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("rival", "holds"), [([1.1, 2.1, 3.11], True), ([1.1, 2.0, 4.0], False)])
def test_a_lead_is_judged_seed_by_seed_against_its_own_spread(rival, holds):
    errors = pl.DataFrame(Condition("plain")._asdict() | {"value": [1.0, 2.0, 3.0], "one": rival})
    assert lead(errors, "one")[1] is holds
