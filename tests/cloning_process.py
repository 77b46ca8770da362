"""One of the processes of `learn/test_devices.py`: RANK COUNT PORT FOLDER."""

import sys
from pathlib import Path

import jax
import numpy as np
from diagnostics import Thermostat

from skyrelay import Episodes, InputError
from skyrelay.learn.descent import Adam
from skyrelay.learn.fit import Run
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.methods import BC, GCBC, TRPO, Relay

rank, count, port = map(int, sys.argv[1:4])
folder = Path(sys.argv[4])
if count > 1:
    jax.distributed.initialize(f"127.0.0.1:{port}", count, rank)

rng = np.random.default_rng(0)
moves = [rng.normal(size=(length, 2)) for length in range(10, 30)]
demos = Episodes.from_arrays([np.cumsum(x, axis=0) - x for x in moves], moves)
for method, given in (
    (BC((8,), 100, batch=15), (demos,)),
    (GCBC(hidden=(8,), updates=100, batch=16), (demos,)),
    (Relay(hidden=(8,), cloning=Adam(100, 0.005), batch_episodes=16), (demos,)),
    (TRPO((8,), TrustRegion(batch=64)), (None, Thermostat())),
):
    name = type(method).__name__
    method.fit(*given, steps=128, folder=folder / "runs" / name).save(folder / f"{name}.policy")

rows = []


def loss(weights, batch):
    errors = batch @ weights
    jax.debug.inspect_array_sharding(errors, callback=lambda x: rows.append(x.shard_shape((16,))))
    return (errors**2).mean()


def draw(rng, updates):
    return rng.random((updates, 16, 2), np.float32)


Adam(50, 0.1).minimise(loss, np.ones(2, np.float32), draw, Run(), "")
print(f"rows on a device: {rows[0][0]}")

try:
    BC((8,), 100, batch=15).fit(demos, seed=rank)
except InputError as problem:
    print(problem)
