import numpy as np
import pytest

from skyrelay.learn.planning import Dynamics
from skyrelay.worlds.grids import macrocells, maze, with_twins


def test_a_move_slips_three_times_in_ten_and_its_twin_does_the_same():
    world = Dynamics.of(with_twins(maze(np.arange(9.0).reshape(3, 3))))
    rightwards = np.array([[0.15, 0.775, 0], [0.075, 0, 0], [0, 0, 0]]).ravel()
    assert world.onward.toarray()[[1, 5]] == pytest.approx(np.array([rightwards] * 2))
    assert world.rewards[0, 1] == pytest.approx(0.775 + 3 * 0.075)


def test_macrocells_are_squares():
    assert np.array_equal(
        macrocells(128).reshape(128, 128), np.kron(np.arange(64).reshape(8, 8), np.ones((16, 16)))
    )
