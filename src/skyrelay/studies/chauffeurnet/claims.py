"""What the ladder should show, and whether it did."""

from skyrelay.report.study import Claim
from skyrelay.studies.chauffeurnet.experiment import EXPERT, Outcome

RUNGS = "M0", "M1", "M2", "M3", "M4"
# Bansal et al.: the share of 20 variations with the good outcome, in per cent.
PUBLISHED = {
    "parked": (20, 55, 40, 55, 90),
    "swerve": (0, 50, 50, 100, 100),
    "slow": (75, 95, 95, 100, 85),
}
CLEARLY = 0.2  # a lead in the share of successes
SAFELY = 0.95
PACE = 0.8


def judge(outcome: Outcome) -> list[Claim]:
    mean = outcome.mean

    def ladder(piece: str) -> tuple[str, str]:
        """As published and as measured."""
        measured = (round(100 * mean(rung, piece)) for rung in RUNGS)
        paper, here = (f"M0 to M4: {', '.join(map(str, x))}%" for x in (PUBLISHED[piece], measured))
        return paper, here

    def lead(piece: str, words: str) -> Claim:
        m0, m4 = mean("M0", piece), mean("M4", piece)
        return Claim(
            f"M4 {words} clearly more often than M0, by {100 * CLEARLY:.0f} points or more",
            f"{PUBLISHED[piece][-1]}% against {PUBLISHED[piece][0]}%",
            f"{m4:.0%} against {m0:.0%}",
            round(m4 - m0, 6) >= CLEARLY,
        )

    pace = mean("M0", "ordinary speed") / mean(EXPERT, "ordinary speed")
    hits, clean = outcome.share("M4", "slow", "collides"), {x: mean(x, "clean") for x in RUNGS}
    return [
        Claim(
            f"M0 drives {SAFELY:.0%} of held-out scenes safely, at {PACE:.0%} of expert pace",
            "not measured",
            f"{mean('M0', 'ordinary'):.0%}, and the expert {mean(EXPERT, 'ordinary'):.0%}; "
            f"{pace:.0%} of its pace",
            mean("M0", "ordinary") >= SAFELY and pace >= PACE,
        ),
        Claim("M4 passes the parked car in 90%", *ladder("parked"), mean("M4", "parked") >= 0.9),
        lead("parked", "passes it"),
        Claim("M4 recovers from every swerve", *ladder("swerve"), mean("M4", "swerve") == 1),
        lead("swerve", "recovers"),
        Claim(
            "M4 hits the slow car in 10% at most, and mostly follows it",
            f"Slows down, {ladder('slow')[0]}",
            f"{hits:.0%}. Slows down, {ladder('slow')[1]}",
            hits <= 0.1 and mean("M4", "slow") > 0.5,
        ),
        Claim(
            "In open loop, M1 beats M0 on perturbed logs",
            "it does",
            f"{mean('M1', 'perturbed'):.2f} m against {mean('M0', 'perturbed'):.2f} m",
            mean("M1", "perturbed") < mean("M0", "perturbed"),
        ),
        Claim(
            "In open loop, M0 is the best on clean logs",
            "it is",
            f"M0 to M4: {', '.join(f'{x:.3f}' for x in clean.values())} m",
            clean["M0"] == min(clean.values()),
        ),
    ]
