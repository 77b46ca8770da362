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
