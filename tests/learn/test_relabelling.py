import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from skyrelay import Episodes
from skyrelay.learn.relabelling import relabel, relabel_to_end

# Rows 0 to 2, and 3 to 8.
DEMOS = Episodes.from_arrays(
    [np.zeros((3, 1)), np.zeros((6, 1))], [np.zeros((2, 1)), np.zeros((5, 1))]
)
EPISODES, KEY = jnp.arange(2000) % 2, jax.random.key(0)


def triples(rows):
    return set(zip(*(x.tolist() for x in rows[:3]), strict=True))


def test_the_draws_are_exactly_the_rows_of_the_papers_table():
    table = {
        (t, t + min(w, 2), t + w)
        for first, last in ((0, 2), (3, 8))
        for t in range(first, last)
        for w in range(1, 5)
        if t + w <= last
    }
    assert triples(relabel(DEMOS, EPISODES, window=4, stride=2, key=KEY)) == table


def test_an_episode_with_its_own_goal_keeps_it():
    drawn = triples(relabel_to_end(DEMOS, EPISODES, stride=3, key=KEY))
    assert drawn == {(0, 2, 2), (1, 2, 2), (3, 6, 8), (4, 7, 8), (5, 8, 8), (6, 8, 8), (7, 8, 8)}


def test_rows_that_bridge_a_gap_do_not_teach():
    demos = eqx.tree_at(lambda d: d.recorded, DEMOS, DEMOS.recorded.at[5].set(False))
    rows = relabel(demos, EPISODES, window=4, stride=1, key=KEY)
    assert set(rows.state[~rows.teaches].tolist()) == {4, 5}
