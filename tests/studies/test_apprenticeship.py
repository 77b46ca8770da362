import numpy as np
import polars as pl
import pytest

from skyrelay.report.study import write_study
from skyrelay.studies.apprenticeship import QUICK, reproduce
from skyrelay.studies.apprenticeship.claims import needs_a_tenth, recovered


def test_a_quick_run_learns_on_the_grid_and_the_highway_and_writes_its_page(tmp_path):
    study = reproduce(QUICK, [0])
    assert study.results["max-margin"]["30"]["mean"] > 0.9
    assert study.results["mimic"]["3"]["mean"] < study.results["mimic"]["30"]["mean"]
    assert study.claims[-1].holds  # TRPO keeps to the middle lane
    write_study(tmp_path / "page.html", study)
    assert "Five driving styles" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(("mimic", "holds"), [([0.1, 0.8, 0.95], True), ([0.1, 0.9, 0.95], False)])
def test_the_mimic_is_charged_only_the_demonstrations_that_it_failed_with(mimic, holds):
    learners = ["projection"] * 3 + ["mimic"] * 3
    values = [0.91, 0.95, 0.99, *mimic]
    trials = pl.DataFrame({"learner": learners, "episodes": [1, 10, 100] * 2, "value": values})
    assert needs_a_tenth(trials, "projection").holds is holds


def test_one_seed_that_collides_spoils_a_nice_style():
    teacher = np.tile([0, 0.7, 0.3, 0, 0, 0], (5, 1))
    careless = teacher + np.outer(np.eye(5)[0], np.eye(6)[-1]) / 20
    assert recovered("nice", teacher, teacher).holds
    assert not recovered("nice", teacher, careless).holds
