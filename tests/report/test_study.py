import polars as pl

from skyrelay.report.findings import Figure
from skyrelay.report.plots import blank_figure, draw_land, picture
from skyrelay.report.study import Chart, Claim, Plate, Study, write_study

MARKUP = "<img src=x onerror=alert(1)>"


def plates():
    figure = blank_figure()
    axes = figure.subplots()
    axes.plot([170, 200], [50, 60])
    draw_land(axes)
    yield Plate("Aleutians", "A line on a map.", picture(figure))


def test_a_study_shows_its_claims_results_and_figures_and_takes_text_as_text(tmp_path, visit):
    study = Study(
        title="A study",
        data=MARKUP,
        claims=[Claim("It flies", "well", "12 km", True), Claim("It lands", "yes", "no", False)],
        names={"a": "Agent A"},
        columns={"path_km": Figure("Path", "km", 1)},
        results={"a": {"path_km": {"mean": 12.04, "low": 11.0, "high": 13.0}}},
        method="By hand.",
        notes=[],
        charts=[Chart("Error", "min", "km", {"Agent A": pl.DataFrame({"x": [0, 1], "y": [2, 3]})})],
        draw=plates,
    )
    write_study(tmp_path / "study.html", study)
    page = visit(tmp_path / "study.html", ready=".chart polyline")

    assert page.inner_text("header p") == MARKUP
    assert page.inner_text(".verdict") == "1 of 2 claims hold."
    assert page.locator("#claims .best").all_inner_texts() == ["Yes", "No"]
    assert page.inner_text("#results tbody td") == "12.0±1.0"
    assert page.locator("img").evaluate("image => image.naturalWidth") > 1000
