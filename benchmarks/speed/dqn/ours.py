"""The common settings, in skyrelay's terms."""

import gymnasium as gym

from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.q_learning import QNetwork
from speed.dqn import work

# The peers' network has one stream and no layer normalisation.
NETWORK = QNetwork(work.HIDDEN, False, work.BATCH, work.LEARNING_RATE, normalised=False)
# Updates begin after the round that completes the warm-up, and the peers' after the next one.
ROUNDS = Rounds(work.ROUND, work.UPDATES / work.ROUND, work.WARM_UP + 1)


def copies() -> gym.vector.VectorEnv:
    """Stepped one by one and reset at once, as the peers' are."""
    return gym.make_vec(work.TASK, work.COPIES, "sync", {"autoreset_mode": "SameStep"})
