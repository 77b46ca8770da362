import gymnasium as gym
import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from diagnostics import Counter

from skyrelay import Episodes, InputError

SEEN = [np.float32([[0, 1], [2, 3], [4, 5]]), np.float32([[6, 7], [8, 9]])]
ACTED = [np.float32([[0.5], [1.5]]), np.float32([[2.5]])]
EXPECTED = Episodes.from_arrays(SEEN, ACTED, [[1, 2], [4]], terminated=[True, False])
TABLE = pl.DataFrame(
    {
        "episode": ["a", "a", "a", "b", "b"],
        "step": [0, 1, 2, 0, 1],
        "observation": np.concatenate(SEEN).tolist(),
        "action": [[0.5], [1.5], None, [2.5], None],
        "reward": [1, 2, None, 4, None],
        "terminated": [False, True, None, False, None],
    }
)


def assert_same(found, expected=EXPECTED):
    for name in "observations", "actions", "first", "last", "recorded", "rewards", "terminated":
        np.testing.assert_array_equal(*(np.ravel(getattr(x, name)) for x in (found, expected)))


def test_recording_keeps_lengths_and_tells_termination_from_truncation():
    env = gym.wrappers.TimeLimit(Counter(), 4)
    demos = Episodes.record(env, lambda x: int(x[0] % 200 == 1), 20)
    ends_early = np.asarray(demos.observations[demos.first, 0]) % 200 == 0
    assert 0 < ends_early.sum() < 20
    assert demos.terminated.tolist() == ends_early.tolist()
    assert demos.lengths.tolist() == np.where(ends_early, 2, 4).tolist()
    assert demos.returns.tolist() == np.where(ends_early, 3, 10).tolist()


def test_an_expert_that_gives_no_action_of_the_space_is_named():
    with pytest.raises(InputError, match=r"gave 0.7, which is not an action of Discrete"):
        Episodes.record(Counter(), lambda _: 0.7, 1)


def test_rows_are_drawn_evenly_and_never_a_last_one():
    counts = np.bincount(EXPECTED.draw_rows(3000, jax.random.key(0)), minlength=5)
    assert counts == pytest.approx([1000, 1000, 0, 1000, 0], rel=0.1)


def test_a_subset_holds_its_episodes_whole():
    assert_same(
        EXPECTED.subset([1, 0]),
        Episodes.from_arrays(SEEN[::-1], ACTED[::-1], [[4], [1, 2]], [False, True]),
    )


def test_a_missing_last_observation_is_marked_and_its_action_kept():
    demos = Episodes.from_arrays([SEEN[0][:2]], ACTED[:1])
    assert demos.recorded.tolist() == [True, True, False]
    assert demos.lengths.tolist() == [2]


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        ([], [], "one or more episodes"),
        (SEEN, ACTED[:1], "as many of them"),
        ([np.zeros((5, 2))], ACTED[:1], "Episode 0 has 2 actions and 5 observations"),
        (
            [SEEN[0], [[0, 0], [0, np.nan]]],
            ACTED,
            "Episode 1 has a missing .* observation in step 1",
        ),
        ([SEEN[0], np.zeros((2, 3))], ACTED, "in episode 1"),
        ([["a", "b", "c"]], ACTED[:1], "not arrays of numbers"),
    ],
)
def test_bad_arrays_are_named(observations, actions, message):
    with pytest.raises(InputError, match=message):
        Episodes.from_arrays(observations, actions)


@pytest.mark.parametrize("seed", range(3))
def test_a_tables_rows_may_come_in_any_order(seed):
    shuffled = pl.concat([TABLE[:1], TABLE[1:].sample(fraction=1, shuffle=True, seed=seed)])
    assert_same(Episodes.from_table(shuffled))


def test_a_table_may_be_saved_and_named_in_many_ways(tmp_path):
    TABLE.write_parquet(tmp_path / "lists.parquet")
    TABLE.to_pandas().to_csv(tmp_path / "printed.csv", index=False)
    wide = TABLE.with_columns(
        obs_0=pl.col("observation").list.get(0),
        obs_1=pl.col("observation").list.get(1),
        action=pl.col("action").list.get(0),
    ).drop("observation")
    text = wide.rename(str.upper).write_csv(separator=";", decimal_comma=True)
    (tmp_path / "excel.csv").write_text("\n" + text.replace("\n", "\n\n", 2), "utf-16")
    for source in *tmp_path.iterdir(), pd.DataFrame(TABLE.to_dict(as_series=False)):
        assert_same(Episodes.from_table(source))
    renamed = TABLE.rename({"observation": "joints", "episode": "run"})
    assert_same(Episodes.from_table(renamed, observation="joints", episode="run"))


def test_columns_that_only_look_like_a_role_are_left_alone(tmp_path):
    times = pl.format("2024-01-01T00:00:0{}", "step")
    table = TABLE.with_columns(obs_next=9.0, action_prob=0.5, T=-pl.col("step"), timestamp=times)
    assert_same(Episodes.from_table(table.drop("step")[[2, 1, 0, 4, 3]].lazy()))


def test_pandas_keeps_its_index_its_images_and_its_whole_numbers():
    columns = {"episode": 7, "step": [2, 0, 1], "action": [None, 0, 1]}
    frame = pd.DataFrame(columns | {"observation": [np.full((8, 8, 3), x) for x in (2, 0, 1)]})
    demos = Episodes.from_table(frame.set_index(["episode", "step"]))
    assert demos.observations[:, 0, 0, 0].tolist() == [0, 1, 2]
    assert demos.spaces.layout.is_image
    assert demos.spaces.actions.among == range(2)


def test_numbered_columns_are_joined_by_their_numbers():
    table = pl.DataFrame({f"obs_{n}": n for n in (0, 1, 10, 2)} | {"episode": 0, "action": 0.5})
    assert Episodes.from_table(table).observations[0].tolist() == [0, 1, 2, 10]


def test_next_observations_and_flags_can_stand_for_last_rows_and_ids():
    table = TABLE.with_columns(next_observation=pl.col("observation").shift(-1)).drop_nulls(
        "action"
    )
    assert_same(
        Episodes.from_table(table.drop("episode").with_columns(truncated=pl.Series([0, 0, 1])))
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop("action"), 'Say which holds the action, as action="name"'),
        (TABLE.with_columns(observation=pl.Series([[1.0]] * 4 + [[1.0, 2.0]])), "differ in length"),
        (TABLE.with_columns(observation=pl.lit("left")), "'observation' holds neither numbers"),
        (TABLE.with_columns(pl.col("step").reverse()), "action is missing"),
        (TABLE.with_columns(step=0), "step 0 more than once"),
        (TABLE.with_columns(reward=1), "no action has a reward"),
        (TABLE.rename({"terminated": "done"}), "'done' does not say whether"),
        ("nowhere.csv", "nowhere.csv: not a table"),
    ],
)
def test_a_bad_table_is_named(table, message):
    with pytest.raises(InputError, match=message):
        Episodes.from_table(table)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_minari_dataset_comes_with_its_spaces(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari", reason="h5py needs Python 3.14")
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    buffers = [
        EpisodeBuffer(None, None, None, SEEN[0], ACTED[0], [1, 2], [False, True], [False, False]),
        EpisodeBuffer(None, None, None, SEEN[1], ACTED[1], [4], [False], [True]),
    ]
    spaces = {
        "observation_space": gym.spaces.Box(0, 9, (2,)),
        "action_space": gym.spaces.Box(-7, 7),
    }
    minari.create_dataset_from_buffers("toy-v0", buffers, **spaces)
    demos = Episodes.from_minari("toy-v0")
    assert_same(demos)
    assert demos.spaces.actions.most == 7
