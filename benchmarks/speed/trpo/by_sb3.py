"""With observations and rewards normalised, without which it learns far more slowly."""

import sys
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import torch
import torch._dynamo  # or the first optimiser would, on the clock
from sb3_contrib import TRPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from speed.trpo.work import FLIGHT, HIDDEN, JUDGED_EVERY, TASKS, Judge

FEWER_UPDATES = {"cg_max_steps": 10, "n_critic_updates": 2}
# Copies of the environment, and what differs from sb3-contrib's defaults.
SETTINGS: dict[str, tuple[int, dict[str, Any]]] = {
    "equal": (64, {"n_steps": 128}),
    "flight": (16, {"n_steps": 128, "sub_sampling_factor": 4} | FEWER_UPDATES),
    "lander": (32, {"n_steps": 64, "sub_sampling_factor": 2} | FEWER_UPDATES),
}

kind, seed = sys.argv[1], int(sys.argv[2])
task, (copies, settings) = TASKS[kind], SETTINGS[kind]
torch.set_flush_denormal(True)
torch.distributions.Distribution.set_default_validate_args(False)
envs: VecEnv
if task.name == FLIGHT:
    from speed.trpo.flights import Flights

    envs = Flights(FLIGHT, copies, seed)
else:
    envs = DummyVecEnv([lambda: gym.make(task.name)] * copies)
judge = Judge(task)
scaled = VecNormalize(envs)
network = {
    "net_arch": list(HIDDEN),
    "activation_fn": torch.nn.ReLU,
    "optimizer_kwargs": {"fused": True},
}
model = TRPO("MlpPolicy", scaled, policy_kwargs=network, seed=seed, **settings)
policy = SimpleNamespace(predict=lambda x, **how: model.predict(scaled.normalize_obs(x), **how))
while True:
    model.learn(JUDGED_EVERY, reset_num_timesteps=False)
    judge(policy)
