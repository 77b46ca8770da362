"""What every entrant is given."""

from typing import Any

TASK, HIDDEN, BATCH, LEARNING_RATE = "CartPole-v1", (256, 256), 64, 1e-3
COPIES = 64
ROUND, UPDATES = 256, 64  # steps, and the updates after them
WARM_UP, STEPS = 4 * ROUND, 300 * ROUND
ANNEALING, EXPLORATION = 7680 / STEPS, 0.02
GOAL = 400


def settings(copies: int) -> dict[str, Any]:
    """For Stable-Baselines3 and SBX, which count a step of all copies as one in `train_freq`."""
    return {
        "batch_size": BATCH,
        "learning_rate": LEARNING_RATE,
        "learning_starts": WARM_UP,
        "buffer_size": STEPS,
        "train_freq": ROUND // copies,
        "gradient_steps": UPDATES,
        "target_update_interval": ROUND,
        "exploration_fraction": ANNEALING,
        "exploration_final_eps": EXPLORATION,
        "policy_kwargs": {"net_arch": list(HIDDEN)},
    }
