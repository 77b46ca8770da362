import numpy as np
import pytest

from skyrelay import Episodes
from skyrelay.worlds.highway import STYLES, colliding, environment, off_road


@pytest.mark.parametrize(
    ("view", "hit", "off"),
    [
        ([0, 0, 45, 4, 45], True, False),
        ([0, 0, 0, 5, 0], False, False),
        ([-5.3, 0, -2, 45, 45], True, False),
        ([-5.5, 0, -2, 45, 45], False, True),
    ],
)
def test_an_observation_tells_of_collisions_and_of_leaving_the_road(view, hit, off):
    assert (colliding(np.float32(view)), off_road(np.float32(view))) == (hit, off)


def test_only_nice_driving_costs_nothing():
    env = environment()
    drives = {style: Episodes.record(env, driver, 3) for style, driver in STYLES.items()}
    assert [style for style, each in drives.items() if not each.returns.any()] == ["nice"]
    assert drives["nasty"].returns.mean() < 2 * drives["middle lane"].returns.mean()
    for each in drives.values():
        assert all(view in env.observation_space for view in np.asarray(each.observations))
