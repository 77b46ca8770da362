"""DQN and SQIL on the cart pole: at equal settings, and each at its own until it earns enough."""

from speed.dqn.work import COPIES, GOAL, STEPS
from speed.race import Entrant, Race


def against_sbx(work: str, quality: str, contest: str, target: float) -> Race:
    peer = Entrant("SBX", f"dqn.by_sbx {contest}", "sbx", target)
    return Race(work, quality, Entrant("skyrelay", f"dqn.by_skyrelay {contest}"), (peer,))


RACES = (
    against_sbx(f"DQN: {STEPS:,} steps of one environment", "return", "single", 1),
    against_sbx(f"DQN: {STEPS:,} steps of {COPIES} environments", "return", "many", 1),
    against_sbx(f"DQN, each at its own settings, to a return of {GOAL}", "steps taken", "goal", 2),
    Race(
        f"SQIL: {STEPS:,} steps of {COPIES} environments",
        "return",
        Entrant("skyrelay", "dqn.sqil_by_skyrelay"),
        (Entrant("imitation", "dqn.sqil_by_imitation", "imitation", target=3),),
    ),
)
