"""Behavioural cloning of Gymnasium's lunar pilot, with equal networks, batches and updates."""

from speed.race import Entrant, Race

RACES = (
    Race(
        "cloning: 20,000 updates of 128",
        "action error in new episodes",
        Entrant("skyrelay", "cloning.by_skyrelay"),
        (
            Entrant("imitation", "cloning.by_imitation", "imitation", target=7),
            Entrant("hand-written PyTorch", "cloning.by_torch", "sb3", target=2.5),
        ),
        preparation="cloning.record",
    ),
)
