import numpy as np
import polars as pl
from airways import fleet, flight
from playwright.sync_api import expect
from typer.testing import CliRunner

from skyrelay.cli import app
from skyrelay.report.overview import write_overview
from skyrelay.tracks.cleaning import Cleaned, clean

MARKUP = "</script><img src=x onerror=alert(1)>\"'{{7*7}}"


def test_clean_reports_routes_with_their_shares_and_what_was_dropped(tmp_path, visit):
    records = pl.concat([fleet("east", range(3), bend_km=150), flight("west", bend_km=-150)])
    records[[50, 60], "altitude"] = None
    records.write_csv(tmp_path / "raw.csv")
    outputs = ["--out", tmp_path / "clean.csv", "--report", tmp_path / "page.html"]
    CliRunner().invoke(app, ["clean", str(tmp_path / "raw.csv"), *outputs], catch_exceptions=False)
    assert set(pl.read_csv(tmp_path / "clean.csv")["route"]) == {"LFPG-LIRF-1", "LFPG-LIRF-2"}
    tab = visit(tmp_path / "page.html")
    expect(tab.locator("tr", has_text="LFPG-LIRF-1")).to_contain_text("75.0%")
    expect(tab.locator("tr", has_text="No altitude").locator("td").nth(1)).to_have_text("2")
    expect(tab.locator(".profile .line")).to_have_count(4)
    tab.locator("[data-route='LFPG-LIRF-2']").click()
    expect(tab.locator(".row strong")).to_have_text(["west"])


def test_a_correlation_opens_its_scatter_plot(tmp_path, visit):
    records = flight("a").with_columns(temperature=15 - pl.col("altitude") / 500)
    write_overview(tmp_path / "page.html", clean(records))
    tab = visit(tmp_path / "page.html")
    cell = tab.get_by_title("Temperature against Altitude, ft")
    expect(cell).to_have_text("-1.00")
    cell.click()
    expect(tab.locator("#scatter")).to_contain_text("Temperature")
    expect(tab.locator("#scatter circle")).to_have_count(len(records))


def test_text_from_files_stays_text(tmp_path, visit):
    points = flight(MARKUP).with_columns(callsign=pl.lit(MARKUP), cluster=pl.lit(MARKUP))
    write_overview(tmp_path / "page.html", Cleaned(points, {}, {MARKUP: MARKUP}, []))
    tab = visit(tmp_path / "page.html")
    tab.locator("[data-route]").click()
    tab.locator(".row").click()
    expect(tab.locator(".detail h3")).to_have_text(MARKUP)
    expect(tab.locator(".notes b")).to_have_text(MARKUP)
    expect(tab.locator("img")).to_have_count(0)


def test_ten_thousand_flights_fit_in_ten_megabytes_and_can_be_searched(tmp_path, visit):
    numbers = pl.DataFrame({"number": range(10_000)})
    points = numbers.join(flight("", step_s=60), how="cross")
    # Noise makes every point worth drawing, so this is the worst case for the page's size.
    noise = np.random.default_rng(0).normal(size=(3, len(points)))
    points = points.with_columns(
        flight_id=pl.format("flight-{}", "number"),
        route=pl.col("number") % 20,
        latitude=pl.col("latitude") + 0.03 * noise[0] + pl.col("number") / 1000,
        longitude=pl.col("longitude") + 0.03 * noise[1],
        altitude=pl.col("altitude") + 300 * noise[2],
    )
    write_overview(tmp_path / "page.html", Cleaned(points, {}, {}, []))
    assert (tmp_path / "page.html").stat().st_size < 10e6
    tab = visit(tmp_path / "page.html")
    assert tab.locator(".row").count() == 100
    tab.locator(".search").fill("flight-9876")
    tab.locator(".row").click()
    expect(tab.locator(".detail h3")).to_have_text("flight-9876")
