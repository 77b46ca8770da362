import polars as pl
import pytest
from airways import Seer, fleet, flight, passes, waypoints
from playwright.sync_api import expect

from skyrelay.flight.evaluation import evaluate
from skyrelay.report.evaluation import write_evaluation

OLD, NEW = fleet("old", range(3), bend_km=100), fleet("new", range(5, 10), bend_km=100)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The model is 300 ft too high, and does not see that one flight takes another route."""
    flown = pl.concat([NEW, flight("stray", day=12, bend_km=-100)])
    foreseen = pl.concat([NEW, flight("stray", day=12)])
    path = tmp_path_factory.mktemp("report") / "evaluation.html"
    write_evaluation(path, evaluate(Seer(OLD, foreseen, high_ft=300), flown, samples=9))
    return path


def test_the_headline_and_every_chart_are_drawn(page, visit):
    tab = visit(page)
    expect(tab.locator(".card", has_text="Altitude error").locator(".big")).to_contain_text("300")
    expect(tab.locator(".verdict")).to_contain_text("below that of a great circle")
    expect(tab.locator("[data-ahead=position_km] .line")).to_have_count(3)
    expect(tab.locator("#calibration circle")).to_have_count(8)


def test_picking_a_flight_shows_its_answers_and_the_fan(page, visit):
    tab = visit(page)
    tab.locator(".row", has_text="new7").click()
    expect(tab.locator(".detail h3")).to_have_text("new7")
    expect(tab.locator(".profile .line")).to_have_count(1 + 3 + 9)
    expect(tab.locator(".legend")).to_contain_text("Draws")
    at_take_off = tab.locator(".detail table").inner_text()
    tab.locator(".choices button").last.click()
    assert tab.locator(".detail table").inner_text() != at_take_off


def test_the_worst_flight_leads_the_list_and_can_be_opened(page, visit):
    tab = visit(page)
    expect(tab.locator(".row strong").first).to_have_text("stray")
    tab.locator("[data-row]").first.click()
    expect(tab.locator(".detail h3")).to_have_text("stray")


def test_regional_traffic_is_shown_by_look_ahead_with_no_landing_figure(tmp_path, visit):
    regional = evaluate(Seer(passes(OLD), NEW), passes(NEW), samples=4)
    write_evaluation(tmp_path / "region.html", regional)
    tab = visit(tmp_path / "region.html")
    expect(tab.locator(".verdict")).to_contain_text("below that of a straight line")
    expect(tab.locator("[data-ahead=position_km] .line")).to_have_count(2)
    expect(tab.locator("tbody", has_text="9-10 min")).to_contain_text("5 flights")
    tab.locator(".row").first.click()
    expect(tab.locator(".legend")).to_contain_text("Straight line")
    words = tab.locator("body").inner_text().lower()
    assert "energy score" in words and "landing" not in words and "arrive" not in words


def test_the_filed_plan_is_drawn_as_a_third_baseline(tmp_path, visit):
    planned = evaluate(Seer(OLD, NEW), NEW, plans=waypoints(NEW.remove(flight_id="new5")))
    write_evaluation(tmp_path / "plans.html", planned)
    tab = visit(tmp_path / "plans.html")
    expect(tab.locator(".verdict")).to_contain_text("a plan (4 of 5 flights)")
    expect(tab.locator("[data-ahead=position_km] .line")).to_have_count(4)
    tab.locator(".row").first.click()
    expect(tab.locator(".legend")).to_contain_text("Filed plan")


def test_one_flight_without_draws_makes_a_page(tmp_path, visit):
    write_evaluation(tmp_path / "one.html", evaluate(Seer(OLD, NEW), NEW.filter(flight_id="new5")))
    tab = visit(tmp_path / "one.html")
    expect(tab.locator("header")).to_contain_text("1 held-out flight ")
    expect(tab.locator("#calibration")).to_have_count(0)
