"""With fused Adam, and with no checks of the distributions' arguments."""

import sys
import time

import gymnasium as gym
import torch
import torch._dynamo  # or the first optimiser would, on the clock
from stable_baselines3 import SAC
from stable_baselines3.common.vec_env import DummyVecEnv

from speed.judging import mean_return
from speed.race import report
from speed.sac import work

torch.set_flush_denormal(True)
torch.distributions.Distribution.set_default_validate_args(False)
env = DummyVecEnv([lambda: gym.make(work.TASK)] * work.COPIES)
start = time.perf_counter()
network = {"net_arch": list(work.HIDDEN), "optimizer_kwargs": {"fused": True}}
model = SAC("MlpPolicy", env, policy_kwargs=network, seed=int(sys.argv[1]), **work.SETTINGS)
model.learn(work.WARM_UP + work.UPDATES, log_interval=None)
report(time.perf_counter() - start, mean_return(model, work.TASK))
