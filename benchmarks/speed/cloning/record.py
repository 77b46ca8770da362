"""Write the demonstrations: 200 landings to learn from, and 20 to be judged on."""

from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic

from skyrelay import Episodes
from speed.cloning.work import SHOWN, UNSEEN

env = gym.make("LunarLanderContinuous-v3")
for path, count, seed in (SHOWN, 200, 0), (UNSEEN, 20, 1000):
    demos = Episodes.record(env, partial(heuristic, env), count, seed)
    observations, actions = (
        np.delete(x, demos.last, 0) for x in (demos.observations, demos.actions)
    )
    np.savez(path, observations=observations, actions=actions, lengths=demos.lengths)
