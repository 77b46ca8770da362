import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from skyrelay import Policy
from skyrelay.learn.saving import arrays_of

PROGRAM = Path(__file__).parents[1] / "cloning_process.py"


def launched(root, count):
    """Each process's own folder, and what it printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = os.environ | {"JAX_PLATFORMS": "cpu"}
    folders = [root / str(rank) for rank in range(count)]
    processes = [
        subprocess.Popen(
            [sys.executable, PROGRAM, *map(str, (rank, count, port, folder))],
            env=variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank, folder in enumerate(folders)
    ]
    try:
        printed = [process.communicate(timeout=600)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert not any(process.returncode for process in processes)
    return list(zip(folders, printed, strict=True))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return launched(tmp_path_factory.mktemp("alone"), 1)[0]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return launched(tmp_path_factory.mktemp("pair"), 2)


@pytest.mark.parametrize("name", ["BC", "GCBC", "Relay", "TRPO"])
def test_each_of_two_processes_ends_with_the_policy_of_one(alone, pair, name):
    expected, first, second = (
        arrays_of(Policy.load(folder / f"{name}.policy").actor) for folder, _ in (alone, *pair)
    )
    for place, weights in expected.items():
        assert np.array_equal(first[place], second[place])
        assert first[place] == pytest.approx(weights, abs=1e-4)


def test_each_takes_half_of_a_batch(alone, pair):
    assert "rows on a device: 16" in alone[1]
    assert all("rows on a device: 8" in printed for _, printed in pair)


def test_only_the_first_writes_checkpoints_and_curves(pair):
    (first, _), (second, _) = pair
    assert {"cloning.checkpoint", "curve.csv"} <= {x.name for x in (first / "runs/BC").iterdir()}
    assert not (second / "runs").exists()


def test_processes_with_different_seeds_are_refused(pair):
    assert all("The processes differ" in printed for _, printed in pair)
