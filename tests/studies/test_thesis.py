from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
import pytest

from skyrelay.problems import InputError
from skyrelay.studies.fleet import simulate_fleet
from skyrelay.studies.thesis.agents import Agent, Schedule, Trained
from skyrelay.studies.thesis.airspace import ZScores
from skyrelay.studies.thesis.answers import Arena, replays
from skyrelay.studies.thesis.claims import judge
from skyrelay.studies.thesis.data import TEST, TRAIN, Recordings, select
from skyrelay.studies.thesis.experiment import Outcome
from skyrelay.tracks.errors import Comparison
from skyrelay.tracks.geodesy import degrees, km_between, unit_vectors
from skyrelay.tracks.reading import read_flights
from skyrelay.tracks.track import Track, tracks_by


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    train, test, _ = simulate_fleet().save(tmp_path_factory.mktemp("fleet"))
    return Recordings(read_flights(train), read_flights(test), "a.csv and b.csv")


@pytest.fixture(scope="module")
def tracks(recordings):
    return list(tracks_by(recordings.train.filter(cluster="5")).values())[:8]


@pytest.fixture(scope="module")
def arena(tracks):
    return Arena.of(tracks)


def counts(selection):
    return [selection.on_route(split)["flight_id"].n_unique() for split in (TRAIN, TEST)]


def test_the_files_split_and_route_labels_are_kept(recordings):
    commonest, asked = select(recordings, None), select(recordings, "2")
    assert (commonest.route, counts(commonest), commonest.notes) == ("5", [85, 40], [])
    assert (asked.route, counts(asked)) == ("2", [10, 8])


def test_flights_without_labels_are_clustered_and_routes_go_by_their_number(recordings):
    train, test = (table.drop("cluster") for table in (recordings.train, recordings.test))
    selection = select(Recordings(train, test, "unlabelled"), "1")
    assert selection.route == "LFPG-LTBA-1"
    assert counts(selection)[0] >= 85


def test_two_files_may_number_their_flights_alike(recordings):
    number = pl.col("flight_id").rank("dense").cast(pl.String)
    train, test = (x.with_columns(flight_id=number) for x in (recordings.train, recordings.test))
    assert counts(select(Recordings(train, test, "numbered"), None)) == [85, 40]


def test_partial_flights_and_test_flights_seen_in_training_are_left_out(recordings):
    first, second = recordings.train.filter(cluster="5").partition_by("flight_id")[:2]
    train = pl.concat([recordings.train.join(first, on="flight_id", how="anti"), first[100:]])
    test = pl.concat([recordings.test, second.with_columns(flight_id=pl.lit("renamed"))])
    selection = select(Recordings(train, test, "flawed"), None)
    assert counts(selection) == [84, 40]
    assert [note[-3:] for note in selection.notes] == [" 1.", " 1."]


def test_a_route_that_cannot_be_used_is_refused_with_the_choices(recordings):
    with pytest.raises(InputError, match=r"a.csv and b.csv: there is no route 9.*5 \(85 \+ 40\)"):
        select(recordings, "9")
    with pytest.raises(InputError, match=r"route 5 needs .* a test flight.*training flights too"):
        select(replace(recordings, test=recordings.train), None)
    with pytest.raises(InputError, match="no whole training flight"):
        select(replace(recordings, train=recordings.train.filter(pl.col("altitude") > 2e4)), None)
    elsewhere = recordings.test.with_columns(destination=pl.lit("LTFM"))
    elsewhere = elsewhere.with_columns(
        pl.col("latitude") + 0.3 * (pl.col("longitude") - 2.55) / 26.3
    )
    with pytest.raises(InputError, match="several pairs of airports"):
        select(replace(recordings, test=elsewhere), None)


def test_z_scores_have_no_seam_at_the_antimeridian():
    longitude = np.array([170.0, 179.0, -172.0])
    track = Track(np.arange(3.0), unit_vectors([50, 52, 51], longitude), np.array([0, 3e4, 0]))
    scores = ZScores.of([track])
    states = scores.states(track)
    assert states[:, 0] == pytest.approx(np.sqrt(1.5) * np.array([-1, 0, 1]), abs=1e-6)
    assert degrees(scores.track(states, track.time_s).places)[1] == pytest.approx(longitude)


def test_a_demonstrations_actions_fly_it_again_and_only_arrival_is_paid(arena):
    demos, airspace = arena.demos, arena.airspace
    states = demos.observations["observation"][: demos.last[0] + 1]
    actions = demos.actions[: demos.last[0]]
    following, paid, _ = eqx.filter_vmap(lambda *x: airspace.step(*x, None))(states[:-1], actions)
    assert np.asarray(following) == pytest.approx(np.asarray(states[1:]), abs=0.01)
    assert paid[:-40].sum() == 0
    assert paid[-1] == 1


def test_states_that_bridge_a_gap_do_not_teach(tracks):
    holed = tracks[0][np.r_[:100, 160 : len(tracks[0])]]
    bridged = np.flatnonzero(~np.asarray(Arena.of([holed]).demos.recorded))
    assert (bridged.min(), bridged.max()) == (103, 157)


def test_a_flight_ends_at_the_destination_or_after_3000_steps(arena, tracks):
    airspace = arena.airspace

    def flown(gain):
        def homing(state, _):
            wanted = gain * (airspace.destination - state) / airspace.stride
            return (airspace.step(state, jnp.clip(wanted, -1, 1), None)[0],) * 2

        agent = Trained(lambda start: jax.lax.scan(homing, start, length=airspace.max_steps)[1])
        return arena.fly(agent, [tracks[0][:2]])[0]

    homed, idle = flown(1.0), flown(0.0)
    assert homed.time_s[0] == tracks[0].time_s[1] + 20
    assert km_between(homed.places[-1], tracks[0].places[-1]) < 0.1
    assert len(homed) < 500
    assert len(idle) == 3000


def test_a_replayed_flight_takes_off_when_the_test_flight_does(tracks):
    (replayed,) = replays(tracks[:1], [tracks[1][:2]], seed=0)
    assert replayed.time_s[1] == tracks[1].time_s[1]
    assert np.array_equal(replayed.altitude_ft, tracks[0].altitude_ft)


def test_each_claim_follows_the_errors_that_were_measured(tracks):
    flight = tracks[0][::5]

    def off(north_deg, up_ft, first=1):
        latitude, longitude = degrees(flight.places)
        places = unit_vectors(latitude + north_deg, longitude)
        answer = Track(flight.time_s, places, flight.altitude_ft + up_ft)
        return [Comparison(flight, flight[:1].then(answer[first:]))]

    def verdicts(others, **agents):
        pairs = {agent: agents.get(agent, others) for agent in Agent}
        pairs[Agent.REPLAY] = off(0.1, 1000)
        return [claim.holds for claim in judge(Outcome(Schedule(), pairs))]

    as_published = verdicts(
        off(3, 20_000),
        low_level=off(0.19, 1990),
        high_level=off(0, 9000, first=70),
        relay=off(0, 2050),
        default=off(0, 1000),
    )
    assert as_published == [True] * 12
    contrary = verdicts(off(0.1, 1000), low_level=off(0.3, 2500), relay=off(0.3, 1900))
    assert contrary == [False] * 12
