from pathlib import Path

import numpy as np
import pytest

from skyrelay.driving import Chauffeur


def test_a_driver_saved_in_format_1_still_gives_its_answer():
    driver = Chauffeur.load(Path(__file__).with_name("format-1.driver"))
    waypoints_m, _ = driver.predict(np.random.default_rng(0).random(driver.network.view.shape))
    assert waypoints_m.ravel() == pytest.approx([22.888, 4.804, -2.247, 5.834], abs=2e-3)
