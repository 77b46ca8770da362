"""Each page's Python and `skyrelay` lines run in order, in a folder with the files they name."""

import re
import shlex
from pathlib import Path

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from airways import passes
from toy_airline import cut, flights

import skyrelay
from skyrelay.cli import app
from skyrelay.learn.fit import Run
from skyrelay.worlds.maze import Maze

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^skyrelay (.*)", re.MULTILINE)
PAGES = {
    page.relative_to(ROOT).as_posix(): BLOCK.findall(page.read_text("utf-8"))
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
ON_FLIGHTS = [
    page
    for page, blocks in PAGES.items()
    if any(re.search(r"Predictor|skyrelay (clean|train|predict)", text) for _, text in blocks)
]
ON_LEARNING = [
    page
    for page, blocks in PAGES.items()
    if "python" in dict(blocks) and page not in (*ON_FLIGHTS, "docs/tutorial.md")
]


def run(page, **given):
    """`given` are the names that the page leaves to its reader."""
    given["__name__"] = "__main__"
    for language, text in PAGES[page]:
        if language == "python":
            exec(compile(text, page, "exec"), given)
        for line in COMMAND.findall(text):
            words = shlex.split(line, comments=True)
            # Studies have tests of their own. With --help, their options are still parsed.
            assert not app(words + ["--help"] * (words[0] == "reproduce"), standalone_mode=False)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def _hurried(monkeypatch):
    """Every phase of training begins, and ends at once. Learning has tests of its own."""
    fit = Run.fit
    monkeypatch.setattr(Run, "fit", lambda run, learner, _, *rest: fit(run, learner, 0, *rest))


@pytest.fixture
def task():
    env = gym.make("CartPole-v1")

    def expert(seen):
        return int(seen[2] > 0)

    return {"env": env, "expert": expert, "observation": env.reset(seed=0)[0]}


def test_the_tutorial_runs_whole_and_its_own_assertions_hold():
    run("docs/tutorial.md")
    assert Path("pole/curve.csv").exists()


@pytest.mark.usefixtures("_hurried")
@pytest.mark.parametrize("page", ON_LEARNING)
def test_a_page_on_learning_runs(page, task):
    steps = {"episode": [0, 0, 1, 1], "observation": [0.1, 0.2, 0.3, 0.4], "action": [0, 1, 0, 1]}
    pl.DataFrame(steps).write_parquet("demonstrations.parquet")
    if re.search("relay|gcbc", page):
        maze = Maze(("####", "#..#", "####"), max_steps=20)
        envs = dict.fromkeys(("env", "kettle_env", "microwave_env"), maze)
        run(page, demos=maze.demonstrations(4, 20), here=np.zeros(2), there=np.ones(2), **envs)
    else:
        run(page, demos=skyrelay.Episodes.record(task["env"], task["expert"], 4), **task)


@pytest.mark.usefixtures("_hurried")
@pytest.mark.parametrize("page", ON_FLIGHTS)
def test_a_page_on_flights_runs(page, predictor, task, traffic_core, monkeypatch):
    monkeypatch.setattr(
        "skyrelay.flight.training.train_policy",
        lambda history, routes, weather, findings, *_: (predictor.policy, findings),
    )
    monkeypatch.setattr("jax.distributed.initialize", lambda *address, **rank: None)
    monkeypatch.setenv("RANK", "0")
    tracks, later = flights([238, 239]), flights([240])  # 25 to 27 October 2024
    for folder in "tracks", "opensky", "live":
        Path(folder).mkdir()
    tracks.write_csv("tracks/october.csv")
    later.write_csv("opensky/states_1.csv.gz", compression="gzip")
    for file in "in_the_air.csv", "live/now.csv":
        cut(later, 60)[0].write_csv(file)
    passes(later).write_parquet("region.parquet")
    predictor.save("paris.skyrelay")
    run(
        page,
        frame=later,
        flight=traffic_core.Flight(later.filter(callsign="SKY1").to_pandas()),
        **task,
    )
