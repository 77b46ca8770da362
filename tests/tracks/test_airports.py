import pytest

from skyrelay import InputError
from skyrelay.tracks.airports import airport, atlas
from skyrelay.tracks.geodesy import unit_vectors


def test_either_code_in_any_case_finds_the_airport():
    assert airport(" cdg").icao == airport("lfpg").icao == "LFPG"


def test_an_unknown_code_is_named_with_the_remedy():
    with pytest.raises(InputError, match=r"'XQ9Z'.*ICAO"):
        airport("XQ9Z")


def test_the_atlas_finds_the_nearest_airport():
    [[nearest, _]] = atlas().nearest(unit_vectors([51.47], [-0.45]), 2)
    assert atlas().icao[nearest] == "EGLL"
