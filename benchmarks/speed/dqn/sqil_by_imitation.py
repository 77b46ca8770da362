"""With fused Adam, and with no logging."""

import sys
import time

import gymnasium as gym
import torch
import torch._dynamo  # or the first optimiser would, on the clock
from imitation.algorithms.sqil import SQIL
from imitation.data.types import Trajectory
from imitation.util.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv

from speed.dqn import work
from speed.dqn.tasks import demonstrations
from speed.judging import mean_return
from speed.race import report

torch.set_flush_denormal(True)
env, shown = DummyVecEnv([lambda: gym.make(work.TASK)] * work.COPIES), demonstrations()
settings = work.settings(work.COPIES) | {"seed": int(sys.argv[1])}
settings["policy_kwargs"]["optimizer_kwargs"] = {"fused": True}
start = time.perf_counter()
sqil = SQIL(
    venv=env,
    demonstrations=[Trajectory(*episode, infos=None, terminal=False) for episode in shown],
    policy="MlpPolicy",
    custom_logger=configure(format_strs=[]),
    rl_kwargs=settings,
)
sqil.train(total_timesteps=work.STEPS, log_interval=None)
report(time.perf_counter() - start, mean_return(sqil.policy, work.TASK))
