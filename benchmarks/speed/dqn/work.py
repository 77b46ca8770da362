"""What every entrant is given."""

from typing import Any

TASK, HIDDEN, BATCH, LEARNING_RATE = "CartPole-v1", (256, 256), 64, 1e-3
COPIES = 64
ROUND, UPDATES = 256, 64  # steps, and the updates after them
WARM_UP, STEPS = 4 * ROUND, 200 * ROUND
ANNEALING, EXPLORATION = 30 * ROUND, 0.02  # steps, and the chance of a random action after them
GOAL, PATIENCE = 400, 400 * ROUND  # a return, and the most steps on the way to it


def settings(copies: int, steps: int = STEPS) -> dict[str, Any]:
    """For Stable-Baselines3 and SBX, which count a step of all copies as one in `train_freq`."""
    return {
        "batch_size": BATCH,
        "learning_rate": LEARNING_RATE,
        "learning_starts": WARM_UP,
        "buffer_size": steps,
        "train_freq": ROUND // copies,
        "gradient_steps": UPDATES,
        "target_update_interval": ROUND,
        "exploration_fraction": ANNEALING / steps,
        "exploration_final_eps": EXPLORATION,
        "policy_kwargs": {"net_arch": list(HIDDEN)},
    }
