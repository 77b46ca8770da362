"""A round's updates are one compiled loop."""

import sys
import time

import gymnasium as gym
import torch
from sbx import SAC
from stable_baselines3.common.vec_env import DummyVecEnv

from speed.judging import mean_return
from speed.race import report
from speed.sac import work

torch.set_num_threads(1)  # it only holds the batches, and idle threads of its own would spin
env = DummyVecEnv([lambda: gym.make(work.TASK)] * work.COPIES)
start = time.perf_counter()
network = {"net_arch": list(work.HIDDEN)}
model = SAC("MlpPolicy", env, policy_kwargs=network, seed=int(sys.argv[1]), **work.SETTINGS)
model.learn(work.WARM_UP + work.UPDATES, log_interval=None)
report(time.perf_counter() - start, mean_return(model, work.TASK))
