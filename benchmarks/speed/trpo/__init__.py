"""TRPO against sb3-contrib: at equal settings, and each at its own best until it earns enough."""

from speed.race import Entrant, Race


def race(work: str, task: str, environment: str, target: float) -> Race:
    peer = Entrant("sb3-contrib", f"trpo.by_sb3 {task}", environment, target)
    return Race(work, "return", Entrant("skyrelay", f"trpo.by_skyrelay {task}"), (peer,))


RACES = (
    race("TRPO on Flight-v0, equal settings", "equal", "sb3-flight", 2),
    race("TRPO on Flight-v0, to a return of 0.9", "flight", "sb3-flight", 5),
    race("TRPO on LunarLander-v3, to a return of 100", "lander", "sb3", 2),
)
