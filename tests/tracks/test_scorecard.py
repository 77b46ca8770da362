import polars as pl
from pytest import approx

from skyrelay.tracks.scorecard import Evaluation

STUDENT_2 = 4.302653  # the 97.5% point of Student's t with two degrees of freedom


def evaluation(flights, samples=0, **by_method):
    ids = [f"q{n}" for n in range(len(flights))]
    errors = pl.concat(
        pl.DataFrame({"query_id": ids, "method": method, **figures})
        for method, figures in by_method.items()
    )
    queries, nothing = pl.DataFrame({"query_id": ids, "flight_id": list(flights)}), pl.DataFrame()
    return Evaluation(queries, errors, nothing, nothing, nothing, samples, [])


def test_the_interval_is_students_when_each_flight_is_asked_once():
    row = evaluation("abc", model={"path_km": [9.0, 10.0, 11.0]}).means().row(0, named=True)
    margin = STUDENT_2 / 3**0.5
    assert (row["low"], row["mean"], row["high"]) == approx((10 - margin, 10, 10 + margin))


def test_asking_the_same_flights_again_does_not_narrow_the_interval():
    once = evaluation("abc", model={"path_km": [9.0, 10.0, 11.0]}).means()
    often = evaluation("abc" * 5, model={"path_km": [9.0, 10.0, 11.0] * 5}).means()
    assert often["high"].item() == approx(once["high"].item())
    assert often["flights", "queries"].row(0) == (3, 15)


def test_one_flight_gives_no_interval():
    means = evaluation("aa", model={"path_km": [1.0, 3.0]}).means()
    assert means["low", "mean", "high"].row(0) == (None, 2, None)


def test_the_interval_of_a_share_stays_between_nothing_and_all():
    means = evaluation("abc", model={"arrived": [True, True, False]}).means()
    assert means["low", "high"].row(0) == (0, 1)


def test_gains_are_paired_so_a_steady_one_is_sure_however_much_flights_differ():
    scored = evaluation(
        "abc", model={"path_km": [3.0, 30, 300]}, great_circle={"path_km": [4.0, 40, 400]}
    )
    assert scored.gains("great_circle")["low", "mean", "high"].row(0) == approx((0.25,) * 3)


def test_calibration_counts_landings_inside_each_interval_that_the_draws_can_span():
    scored = evaluation("abcd", samples=4, model={"eta_quantile": [0.5, 0.62, 0.28, 1.0]})
    shares = dict(scored.calibration()["level", "mean"].rows())
    assert shares == {0.1: 0.25, 0.2: 0.25, 0.3: 0.5, 0.4: 0.5, 0.5: 0.75, 0.6: 0.75}
