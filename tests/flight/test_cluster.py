import polars as pl
import pytest
from distributed import Client
from toy_airline import assert_same_answer, cut, flights

from skyrelay import InputError, predict_files


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as it:
        yield it


def test_two_workers_answer_as_one_process_does(client, predictor, model, tmp_path):
    days = [cut(flights([day]), 60)[0] for day in (40, 41, 42)]
    for number, seen in enumerate(days):
        (tmp_path / f"in/{number}").mkdir(parents=True)
        seen.write_csv(tmp_path / f"in/{number}/day.csv")
    (tmp_path / "in/notes.txt").write_text("Recorded on the roof.")

    with pytest.warns(UserWarning, match=r"Skipped .*notes\.txt"):
        summary = predict_files(client, model, tmp_path / "in", tmp_path / "out", samples=2)

    assert summary["file"].n_unique() == 3
    assert summary["status"].to_list() == ["predicted"] * 12
    points = pl.read_parquet(tmp_path / "out").sort("flight_id", maintain_order=True)
    assert_same_answer(points, predictor.predict(pl.concat(days), samples=2))


def test_workers_find_a_file_that_is_named_from_the_callers_folder(
    client, model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cut(flights([41]), 60)[0].write_csv("day.csv")
    flights([40]).write_csv("before.csv")
    assert len(predict_files(client, model, "day.csv", "out", traffic="before.csv")) == 4


def test_a_folder_with_files_in_it_is_spared(client, model, tmp_path):
    flights([40]).write_csv(tmp_path / "day.csv")
    with pytest.raises(InputError, match="new or an empty folder"):
        predict_files(client, model, tmp_path / "day.csv", tmp_path)
