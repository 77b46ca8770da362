"""What every entrant is given."""

TASK, HIDDEN, BATCH, LEARNING_RATE, TARGET_RATE = "Pendulum-v1", (256, 256), 256, 1e-3, 0.01
ROUND = 64  # steps, and then as many updates
WARM_UP, UPDATES = 16 * ROUND, 6400
COPIES = 4

# For Stable-Baselines3 and SBX, which count a step of all copies as one in `train_freq`.
SETTINGS = {
    "batch_size": BATCH,
    "learning_rate": LEARNING_RATE,
    "tau": TARGET_RATE,
    "learning_starts": WARM_UP,
    "buffer_size": WARM_UP + UPDATES,
    "train_freq": ROUND // COPIES,
    "gradient_steps": ROUND,
}
