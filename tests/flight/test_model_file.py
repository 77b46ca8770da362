from dataclasses import replace
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal
from toy_airline import cut, flights

from skyrelay import InputError, Predictor
from skyrelay.flight import model_file


def test_a_loaded_model_is_the_saved_one(predictor, model):
    loaded, seen = Predictor.load(model), cut(flights([40]), 20)[0]
    assert_frame_equal(
        loaded.predict(seen, samples=2), predictor.predict(seen, samples=2), check_exact=True
    )
    assert loaded.findings == predictor.findings


def test_a_model_of_format_1_still_gives_its_answer():
    model = Predictor.load(Path(__file__).with_name("format-1.model"))
    points = model.depart("LFPG", "LIRF", "2024-05-01T06:00").points
    assert points.height == 362
    middle = points.select("latitude", "longitude", "altitude").row(150)
    assert middle == pytest.approx((46.1234, 7.0001, 34696), rel=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"flight_id,timestamp\n" * 9,
        lambda data: data[:-5000] + bytes([data[-5000] ^ 1]) + data[-4999:],
    ],
    ids=["empty", "truncated", "a table", "one bit"],
)
def test_a_damaged_file_is_named(model, tmp_path, damage):
    (tmp_path / "bad").write_bytes(damage(model.read_bytes()))
    with pytest.raises(InputError, match="bad: not a skyrelay model, or a damaged one"):
        Predictor.load(tmp_path / "bad")


def test_a_newer_format_asks_for_an_upgrade(predictor, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "MODEL_FILE", replace(model_file.MODEL_FILE, version=99))
        predictor.save(tmp_path / "new")
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Predictor.load(tmp_path / "new")


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(predictor, tmp_path, monkeypatch):
    def interrupted(path, data):
        path.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr("pathlib.Path.write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        predictor.save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
