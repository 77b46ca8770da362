from datetime import timedelta

import polars as pl
from airways import flight
from playwright.sync_api import expect

from skyrelay.report import drawing
from skyrelay.report.predictions import write_predictions


def write(path, *flights, draws=0, refused=()):
    """A page on which each flight is predicted from its 60th point, just as it was flown."""
    seen = pl.concat(each[:60] for each in flights)
    rest = pl.concat(each[60:] for each in flights)
    points = pl.concat(rest.with_columns(sample=sample) for sample in range(draws + 1))
    landing = pl.col("timestamp")
    summary = rest.unique("flight_id", keep="last", maintain_order=True).select(
        *("flight_id", "callsign", "origin", "destination"),
        destination_source=pl.lit("file"),
        last_seen=landing - timedelta(hours=1),
        landing_time=landing,
        landing_earliest=landing - timedelta(minutes=5),
        landing_latest=landing + timedelta(minutes=5),
        status=pl.lit("predicted"),
    )
    others = pl.DataFrame(
        [(name, "no answer", "destination unknown") for name in refused],
        dict.fromkeys(("flight_id", "status", "note"), pl.String),
        orient="row",
    )
    write_predictions(path, seen, points, pl.concat([others, summary], how="diagonal"))
    return path


def write_ahead(path, **summary):
    """A page on which an overflight is predicted ten minutes ahead."""
    flown = flight("over")
    summary = (
        flown[59]
        .select(
            *("flight_id", "callsign"),
            **{name: pl.lit(None, pl.String) for name in ("origin", "destination")},
            last_seen="timestamp",
            landing_time=pl.lit(None, flown["timestamp"].dtype),
        )
        .with_columns(**{name: pl.lit(value) for name, value in summary.items()})
    )
    write_predictions(path, flown[:60], flown[60:80].with_columns(sample=0), summary)
    return path


def picture(tab):
    tab.wait_for_selector(".map[aria-busy=false]")
    return tab.locator(".map canvas").first.evaluate("canvas => canvas.toDataURL()")


def test_the_page_opens_on_a_prediction_with_its_landing_time_and_fan(tmp_path, visit):
    tab = visit(write(tmp_path / "page.html", flight("a"), draws=4, refused=["lost"]))
    # Paris to Rome is 1,101 km, which takes 92 minutes from 06:00.
    expect(tab.locator(".detail")).to_contain_text("2024-03-01 07:31 UTC")
    expect(tab.locator(".detail")).to_contain_text("07:26 to 07:36")
    expect(tab.locator(".profile .line")).to_have_count(2 + 4)


def test_a_flight_without_an_answer_is_listed_with_its_reason(tmp_path, visit):
    tab = visit(write(tmp_path / "page.html", flight("a"), refused=["lost"]))
    tab.locator(".row").last.click()
    expect(tab.locator(".detail")).to_contain_text("destination unknown")


def test_a_forecast_to_a_horizon_shows_how_far_it_goes_and_no_landing(tmp_path, visit):
    tab = visit(write_ahead(tmp_path / "page.html"))
    expect(tab.locator(".row span")).to_have_text("+10 min")
    expect(tab.locator(".facts dd")).to_have_text(
        ["2024-03-01 06:29 UTC", "2024-03-01 06:39 UTC", "not known"]
    )
    words = tab.locator("body").inner_text()
    assert "Land" not in words and "?" not in words


def test_an_inferred_destination_is_shown_with_its_confidence(tmp_path, visit):
    guess = {"destination": "LIRF", "destination_source": "track", "destination_confidence": 0.87}
    tab = visit(write_ahead(tmp_path / "page.html", **guess))
    expect(tab.locator(".detail")).to_contain_text("LIRF, inferred from the track, 87% sure")


def test_the_map_zooms_and_pans(tmp_path, visit):
    tab = visit(write(tmp_path / "page.html", flight("a")))
    far = tab.locator(".scale").inner_text()
    tab.locator(".map").hover()
    tab.mouse.wheel(0, -600)
    expect(tab.locator(".scale")).not_to_have_text(far)
    before = picture(tab)
    tab.mouse.down()
    tab.mouse.move(500, 300)
    tab.mouse.up()
    assert picture(tab) != before


def test_a_flight_over_the_antimeridian_is_one_short_line_that_can_be_clicked(tmp_path, visit):
    tab = visit(write(tmp_path / "page.html", flight("dateline", "NFFN", "NFTF")))
    tab.locator(".reset").click()
    expect(tab.locator(".detail h3")).to_have_text("1 flight")
    expect(tab.locator(".scale")).to_have_text("100 km")
    tab.locator(".map").click()
    expect(tab.locator(".detail h3")).to_have_text("dateline")


def test_draws_beyond_the_budget_are_left_out_and_the_page_says_so(tmp_path, visit, monkeypatch):
    monkeypatch.setattr(drawing, "MOST_EXTRAS", 5)
    tab = visit(write(tmp_path / "page.html", flight("a"), flight("b"), draws=4))
    expect(tab.locator("footer")).to_contain_text("the first 1 flight of")
    tab.locator(".row").last.click()
    expect(tab.locator(".profile .line")).to_have_count(2)
