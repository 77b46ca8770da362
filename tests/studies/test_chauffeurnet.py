"""The study, and what users do with a driver: in one file, so that training is compiled once."""

import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import jax
import numpy as np
import pytest
from PIL import Image

from skyrelay.driving import Chauffeur, waypoint_errors_m, write_scene
from skyrelay.problems import InputError
from skyrelay.report.study import write_study
from skyrelay.studies.chauffeurnet import QUICK, reproduce
from skyrelay.studies.chauffeurnet.claims import RUNGS, judge
from skyrelay.studies.chauffeurnet.experiment import HELD_OUT_SEED, TRAINING_SEED, Outcome


@pytest.fixture(scope="module", autouse=True)
def _hasty_compiler():
    """Nearly all the time here goes on compiling."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ladder")


@pytest.fixture(scope="module")
def study(folder):
    return reproduce(QUICK, [0], folder)


@pytest.fixture(scope="module")
def drivers(study, folder):
    return {rung: Chauffeur.load(folder / f"{rung}-seed-0.skyrelay") for rung in RUNGS}


@pytest.fixture(scope="module")
def held_out():
    return QUICK.world.logs(QUICK.variations, HELD_OUT_SEED)


def test_the_study_scores_every_rung_and_draws_its_page(study, tmp_path):
    assert len({study.results[rung]["clean"]["mean"] for rung in RUNGS}) == 5
    assert all(study.results[rung]["perturbed"]["mean"] > 0 for rung in RUNGS)
    assert study.results["expert"]["parked"]["mean"] == 1
    write_study(tmp_path / "page.html", study)
    page = (tmp_path / "page.html").read_text()
    films = [Image.open(BytesIO(b64decode(x))) for x in re.findall('gif;base64,([^"]*)', page)]
    assert [film.n_frames > 5 for film in films] == [True] * 4
    assert all(claim.claim in page for claim in study.claims)


def test_a_loaded_driver_errs_as_the_study_found_and_far_less_than_standing_still(
    study, drivers, held_out
):
    errors_m = waypoint_errors_m(drivers["M0"], held_out)
    assert errors_m.mean() == pytest.approx(study.results["M0"]["clean"]["mean"], rel=1e-5)
    standing_m = np.mean([x.speed_m_s for x in held_out]) * QUICK.settings.view.waypoint_s.mean()
    assert errors_m.mean() < standing_m / 3
    assert drivers["M4"].log[-1]["loss"] < drivers["M4"].log[0]["loss"]


def test_the_same_seed_gives_the_same_driver_and_another_seed_another(drivers):
    logs = QUICK.world.logs(QUICK.logs, TRAINING_SEED)
    rasters = np.random.default_rng(0).random((3, *QUICK.settings.view.shape))
    same, other = (QUICK.settings.fit(logs, seed=seed).predict(rasters)[0] for seed in (0, 1))
    assert same.shape == (3, 2, 2)
    assert (same == drivers["M4"].predict(rasters)[0]).all()
    assert (same != other).any()


def test_a_plan_is_in_the_scenes_coordinates_and_uses_nothing_later(drivers, held_out, tmp_path):
    driver, log = drivers["M0"], held_out[0]
    plan = driver.plan(log, 2.4)
    assert plan["time_s"].to_list() == [3.2, 4.0]
    misses_m = np.hypot(plan["x_m"] - log.ego.x_m[[16, 20]], plan["y_m"] - log.ego.y_m[[16, 20]])
    moment = (12 - QUICK.settings.view.now) // QUICK.settings.view.stride
    assert misses_m.to_numpy() == pytest.approx(
        waypoint_errors_m(driver, held_out)[moment], abs=1e-3
    )
    write_scene(tmp_path / "so-far.json", log.during(slice(13)))
    assert driver.plan(tmp_path / "so-far.json").to_numpy() == pytest.approx(
        plan.to_numpy(), abs=0.02
    )


def test_misuse_of_a_driver_is_explained(drivers, held_out, folder):
    with pytest.raises(InputError, match="takes rasters of shape"):
        drivers["M0"].predict(np.zeros((13, 48, 32)))
    with pytest.raises(InputError, match=r"from 0 to 5\.8, not 60"):
        drivers["M0"].plan(held_out[0], 60)
    with pytest.raises(InputError, match="this is a checkpoint, not a driver"):
        Chauffeur.load(folder / "M0-seed-0" / "imitating.checkpoint")
    with pytest.raises(InputError, match="belongs to a fit with other arguments"):
        replace(QUICK.settings, batch=4).fit(held_out, folder=folder / "M4-seed-0")


@pytest.mark.parametrize("best", ["M0", "M4"])
def test_claims_follow_the_measurements(best):
    outcome = Outcome()
    for driver in (*RUNGS, "expert"):
        scores = dict.fromkeys(["ordinary", "parked", "swerve", "slow"], float(driver == best))
        scores |= dict.fromkeys(["clean", "perturbed"], 1.0 if driver == best else 2.0)
        scores["ordinary speed"] = 6.0
        outcome.rows += [{"driver": driver, "measure": x, "value": y} for x, y in scores.items()]
        ending = "slows down" if driver == best else "collides"
        outcome.endings.append({"driver": driver, "piece": "slow", "outcome": ending})
    m0, m4 = best == "M0", best == "M4"
    assert [claim.holds for claim in judge(outcome)] == [m0, m4, m4, m4, m4, m4, False, m0]
