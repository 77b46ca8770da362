"""The studies that compare agents by their returns."""

import json

import pytest
from typer.testing import CliRunner

from skyrelay.cli import app
from skyrelay.studies.lander import Lander
from skyrelay.studies.trials import Task, Trials, clearly_positive


def quickly(name, page):
    arguments = ["reproduce", name, "--quick", "--json", "--report", str(page)]
    found = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    means = {
        agent: [cell["mean"] for cell in row.values()] for agent, row in found["results"].items()
    }
    return found["claims"], means


def test_the_quick_dqfd_study_reports_that_a_barely_trained_agent_beats_no_demonstrator(tmp_path):
    claims, means = quickly("dqfd", tmp_path / "page.html")
    assert means["DQfD"][1] < means["Demonstrator"][1] <= 1
    assert claims[3]["measured"].startswith(f"{means['DQfD'][1]:.3g} against")
    assert not claims[3]["holds"]
    assert "data:image/png" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_quick_shail_study_keeps_the_constraint_against_a_conflicting_reward(tmp_path):
    claims, means = quickly("shail", tmp_path / "page.html")
    assert means["RL alone, conflicting"][-1] < means["SHAIL, conflicting"][-1]
    assert claims[-1]["holds"]


def test_the_quick_sqil_study_compares_what_it_measured(tmp_path):
    claims, means = quickly("sqil", tmp_path / "page.html")
    assert max(means["SQIL"] + means["GAIL"]) < 100  # barely trained, they do not land
    assert f"{means['SQIL'][0]:,.0f} against {means['GAIL'][0]:,.0f}" in claims[1]["measured"]
    assert "data:image/png" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_displaced_lander_starts_where_no_usual_one_does():
    usual, displaced = Lander().one(), Lander(displaced=True).one()
    for seed in range(10):
        assert abs(usual.reset(seed=seed)[0][0]) < 0.02
        sideways, _, _, _, tilt_rad, *_ = abs(displaced.reset(seed=seed)[0])
        assert 0.35 < sideways < 0.75
        assert 0.25 < tilt_rad < 0.75


def test_a_lead_is_taken_seed_by_seed_from_each_trials_last_evaluation():
    trials, task = Trials(), Task("task", None, 2000, 2, 1)
    for seed, luck in enumerate([0, 100, 200]):
        trials.add(task, "ours", seed, -50, 1000)
        trials.add(task, "ours", seed, luck + 10 + seed, 2000)
        trials.add(task, "theirs", seed, luck)
    lead = trials.lead(task, "ours", "theirs")
    assert (lead["mean"], lead["high"]) == pytest.approx((11, 11 + 4.303 / 3**0.5), abs=1e-3)
    assert clearly_positive(lead)
    assert not clearly_positive(trials.lead(task, "theirs", "ours"))
    assert trials.curves(task)["theirs"].select("x", "y").rows() == [(0, 100), (2, 100)]
