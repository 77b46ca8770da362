"""The plainest quick loop: tensors indexed in place of a loader, squared error and fused Adam."""

import sys
import time

import numpy as np
import torch
import torch._dynamo  # or the first optimiser would, on the clock
from torch import nn

from speed.cloning.work import BATCH, HIDDEN, LEARNING_RATE, SHOWN, UPDATES, episodes, error
from speed.race import report

torch.manual_seed(int(sys.argv[1]))
torch.set_flush_denormal(True)
shown = episodes(SHOWN)
start = time.perf_counter()
observations, actions = (torch.from_numpy(np.concatenate(x)) for x in shown)
mean, spread = observations.mean(0), observations.std(0)
scaled = (observations - mean) / spread
network = nn.Sequential(
    nn.Linear(scaled.shape[1], HIDDEN[0]),
    nn.ReLU(inplace=True),
    nn.Linear(*HIDDEN),
    nn.ReLU(inplace=True),
    nn.Linear(HIDDEN[1], actions.shape[1]),
)
adam = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, UPDATES)
for rows in torch.randint(len(scaled), (UPDATES, BATCH)):
    adam.zero_grad()
    nn.functional.mse_loss(network(scaled[rows]), actions[rows]).backward()
    adam.step()
    schedule.step()
seconds = time.perf_counter() - start
with torch.no_grad():
    report(seconds, error(lambda seen: network((torch.from_numpy(seen) - mean) / spread).numpy()))
