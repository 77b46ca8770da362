"""SAC on the pendulum, with equal networks, batches and updates."""

from speed.race import Entrant, Race

RACES = (
    Race(
        "SAC: 6,400 updates of 256",
        "return",
        Entrant("skyrelay", "sac.by_skyrelay"),
        (
            Entrant("Stable-Baselines3", "sac.by_sb3", "sb3", target=4),
            Entrant("SBX", "sac.by_sbx", "sbx", target=1),
        ),
    ),
)
