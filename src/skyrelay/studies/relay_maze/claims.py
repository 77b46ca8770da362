"""What relay learning should show in the mazes, and whether it did."""

from math import inf

import polars as pl

from skyrelay.report.study import Claim
from skyrelay.studies.relay_maze.experiment import Outcome

BEST_OFFLINE = {"medium": 0.97, "large": 0.88, "giant": 0.92}
TARGETS = {"medium": 0.97, "large": 0.95, "giant": 0.92}
LEVEL = 0.03  # successes this close are the same
ALIKE = 0.1  # and variants this close differ little


def judge(outcome: Outcome) -> list[Claim]:
    success, last = outcome.success, list(outcome.mazes)[-1]
    variants = [success(agent, last) for agent in ("npg", "dapg", "iril")]
    return [
        Claim(
            "Relay imitation has twice the success of flat goal-conditioned cloning",
            "21.7% against 8.8%, in a kitchen",
            f"{success('imitation'):.0%} against {success('gcbc'):.0%}",
            success("imitation") >= 2 * success("gcbc") and success("imitation") > 0,
        ),
        *(
            Claim(
                f"Fine-tuned relay reaches {TARGETS[maze]:.0%} in the {maze} maze",
                f"{BEST_OFFLINE[maze]:.0%} at best, with no interaction",
                f"{success('dapg', maze):.1%}, with interaction",
                success("dapg", maze) >= TARGETS[maze],
            )
            for maze in outcome.mazes
        ),
        Claim(
            "NPG, DAPG and IRIL all improve on imitation, and differ little",
            "all about 75-80%, in a kitchen",
            f"{', '.join(f'{x:.0%}' for x in variants)}, from {success('imitation', last):.0%}",
            min(variants) > success("imitation", last) and max(variants) - min(variants) < ALIKE,
        ),
        Claim(
            "One policy distilled from copies tuned per goal improves on imitation",
            "the last step of the method",
            f"{success('distilled', last):.0%}, from {success('imitation', last):.0%}",
            success("distilled", last) > success("imitation", last),
        ),
        Claim(
            "Fine-tuned relay beats reinforcement learning from scratch",
            "TRPO alone never arrives (Lappa 2024)",
            f"{success('dapg'):.0%} against {success('trpo'):.0%}",
            success("dapg") > success("trpo") + LEVEL,
        ),
        *(_fewer_steps(outcome, maze) for maze in outcome.mazes),
    ]


def _fewer_steps(outcome: Outcome, maze: str) -> Claim:
    """Both are timed on the replica, to within LEVEL of where on-policy fine-tuning ends.

    On-policy is charged only up to its last evaluation short of that, so that the gaps between
    evaluations cannot flatter off-policy.
    """
    slow, fast = (outcome.curve(agent, maze) for agent in ("dapg", "off_policy"))
    there = pl.col("success") >= slow["success"][-1] - LEVEL
    on = max(slow.filter(~there.cum_max())["steps"], default=0)
    off = min(fast.filter(there)["steps"], default=inf)
    scores = [outcome.success(agent, maze) for agent in ("dapg", "off_policy")]
    needed = "never" if off == inf else f"{off:,.0f} steps"
    return Claim(
        f"Off policy, the {maze} maze takes a third of the steps to the same success",
        "untried",
        f"{needed} against over {on:,.0f}; it ends at {scores[1]:.1%} against {scores[0]:.1%}",
        on > 0 and 3 * off <= on and scores[1] >= scores[0] - LEVEL,
    )
