"""Given ready batches, since its own loader gathers each a row at a time, and with no logging."""

import sys
import time

import numpy as np
import torch
import torch._dynamo  # or the first optimiser would, on the clock
from gymnasium.spaces import Box
from imitation.algorithms.bc import BC
from imitation.util.logger import configure
from stable_baselines3.common.policies import ActorCriticPolicy

from speed.cloning.work import BATCH, HIDDEN, LEARNING_RATE, SHOWN, UPDATES, episodes, error
from speed.race import report

seed = int(sys.argv[1])
torch.manual_seed(seed)
torch.set_flush_denormal(True)
torch.distributions.Distribution.set_default_validate_args(False)
shown = episodes(SHOWN)
start = time.perf_counter()
observations, actions = (torch.from_numpy(np.concatenate(x)) for x in shown)
mean, spread = observations.mean(0), observations.std(0)
observations = (observations - mean) / spread
seen, done = Box(-np.inf, np.inf, observations.shape[1:]), Box(-1, 1, actions.shape[1:])
policy = ActorCriticPolicy(
    seen,
    done,
    lambda _: LEARNING_RATE,
    net_arch={"pi": list(HIDDEN), "vf": []},
    activation_fn=torch.nn.ReLU,
)
draws = torch.randint(len(actions), (UPDATES, BATCH))
BC(
    observation_space=seen,
    action_space=done,
    rng=np.random.default_rng(seed),
    policy=policy,
    demonstrations=[{"obs": observations[rows], "acts": actions[rows]} for rows in draws],
    batch_size=BATCH,
    optimizer_kwargs={"lr": LEARNING_RATE / 4, "fused": True},  # it has no schedule
    custom_logger=configure(format_strs=[]),
).train(n_batches=UPDATES, log_interval=UPDATES, progress_bar=False)
seconds, mean, spread = time.perf_counter() - start, mean.numpy(), spread.numpy()
report(seconds, error(lambda x: policy.predict((x - mean) / spread, deterministic=True)[0]))
