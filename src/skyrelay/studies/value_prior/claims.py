"""What the value-based prior should show in the mazes, and whether it did."""

import polars as pl

from skyrelay.report.study import Claim, estimate
from skyrelay.studies.trials import clearly_positive
from skyrelay.studies.value_prior.experiment import USUAL, Condition

ROUNDING = 1e-6  # nats


def judge(trials: pl.DataFrame) -> list[Claim]:
    errors = trials.pivot("estimator", index=[*Condition._fields, "seed"], values="error")
    plain, twins = (pl.col("maze") == name for name in ("plain", "twins"))
    little = (pl.col("episodes") <= USUAL["episodes"]) & usual_but("episodes")
    across = usual_but("alpha") | usual_but("quality")
    least_gain = trials["least_gain"].to_numpy().min()
    wide = "for alpha over three orders of magnitude, and a mentor at 80%"

    def beats(claim: str, published: str, rival: str, where: pl.Expr) -> Claim:
        return Claim(claim, published, *lead(errors.filter(where), rival))

    return [
        Claim(
            "The objective never falls",
            "proved",
            f"the least gain of a sweep, in {len(errors)} fits, is {least_gain:.1g} nats",
            bool(least_gain > -ROUNDING),
        ),
        beats(
            "With little data it beats maximum likelihood, with and without duplicated actions",
            "it speeds learning",
            "likelihood",
            (plain | twins) & little,
        ),
        beats(
            "Across alpha and mentors it beats maximum likelihood",
            wide,
            "likelihood",
            (plain | twins) & across,
        ),
        beats(
            "With duplicated actions and little data it beats the Dirichlet prior",
            "it needs less data",
            "one",
            twins & little,
        ),
        beats(
            "With duplicated actions it beats the Dirichlet prior across alpha and mentors",
            wide,
            "one",
            twins & across,
        ),
        beats(
            "In the plain maze with little data it beats the Dirichlet prior",
            "it needs less data",
            "one",
            plain & little,
        ),
        beats(
            "In the plain maze it beats the Dirichlet prior across alpha and mentors",
            wide,
            "one",
            plain & across,
        ),
        beats(
            "With little data it beats a Dirichlet prior that favours all optimal actions alike",
            "untried",
            "all",
            (plain | twins) & little,
        ),
    ]


def usual_but(*varied: str) -> pl.Expr:
    """Selects the trials in which all other settings are the usual ones."""
    return pl.all_horizontal(pl.col(name) == x for name, x in USUAL.items() if name not in varied)


def lead(errors: pl.DataFrame, rival: str) -> tuple[str, bool]:
    """It is ahead in a setting if the interval of its lead, seed by seed, lies above zero."""
    leads = [
        estimate(each[rival] - each["value"]) for each in errors.partition_by(Condition._fields)
    ]
    ahead = sum(map(clearly_positive, leads))
    own, other = errors.select(pl.mean("value", rival)).row(0)
    words = f"mean error {own:.3f} against {other:.3f}; ahead in {ahead} of {len(leads)} settings"
    return words, ahead == len(leads)
