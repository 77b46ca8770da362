import json

import pytest
from typer.testing import CliRunner

from skyrelay.cli import app
from skyrelay.problems import InputError


def reproduce(*arguments):
    return CliRunner().invoke(app, ["reproduce", *map(str, arguments)], catch_exceptions=False)


def test_the_quick_thesis_trains_every_agent_and_reports_what_it_measured(tmp_path):
    page = tmp_path / "thesis.html"
    found = json.loads(reproduce("thesis", "--quick", "--json", "--report", page).stdout)

    assert found["data"].startswith("Simulated flights: LFPG to LTBA, route 5")
    assert "quick run" in found["data"]
    assert {tuple(claim) for claim in found["claims"]} == {
        ("claim", "published", "measured", "holds")
    }
    path_km, altitude_ft = (
        {agent: figures[name]["mean"] for agent, figures in found["results"].items()}
        for name in ("path_km", "altitude_ft")
    )
    for agent in ("low_level", "wide_window", "default"):
        assert path_km[agent] < 25
        assert altitude_ft[agent] < 5000
    assert path_km["relay"] < path_km["trpo_long"]
    assert f"{altitude_ft['relay']:,.0f} ft" in found["claims"][-1]["measured"]
    assert page.read_text(encoding="utf-8").count("data:image/png") == 10


def test_the_quick_maze_study_scores_every_learner_on_ogbench(tmp_path):
    page = tmp_path / "maze.html"
    found = json.loads(reproduce("relay-maze", "--quick", "--json", "--report", page).stdout)
    assert len(found["results"]) == 12
    assert found["claims"][1]["measured"].startswith(
        f"{found['results']['dapg']['medium']['mean']:.1%}"
    )
    assert not found["claims"][1]["holds"]
    assert page.read_text(encoding="utf-8").count("data:image/png") == 1


def test_the_saved_fleet_can_be_given_as_ones_own_flights(tmp_path):
    with pytest.raises(InputError, match="Simulated flights: there is no route 6"):
        reproduce("thesis", "--save-fleet", tmp_path, "--route", 6)
    train, test = (tmp_path / f"simulated_{name}.csv" for name in ("train", "test"))
    with pytest.raises(InputError, match=r"train.csv: there is no route 6.*5 \(40 \+ 85\)"):
        reproduce("thesis", "--test", train, "--data", test, "--route", 6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "a.csv"], "go together"),
        (["--test", "b.csv"], "go together"),
        (["--data", "a.csv", "--test", "b.csv"], "a.csv"),
        (["--data", "a.csv", "--test", "b.csv", "--save-fleet", "fleet"], "takes the place"),
        (["--report", "."], "is a folder"),
    ],
)
def test_mistakes_are_refused_before_any_training(arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce("thesis", *arguments)
