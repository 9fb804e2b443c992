"""`serve --compare` on Apache Kafka."""

import signal

import pandas as pd
import pytest

from service.compare.lineup import Lineup
from service.compare.live import compare_records
from service.compare.messages import parse_score
from service.compare.registry import MODELS, Comparator
from service.compare.scores import error_table
from service.model.settings import Settings
from service.record.tables import records_of
from service.stream import clients
from service.stream.comparing import comparing
from tests.support import released
from tests.support.kafka import wait_until
from tests.support.stream import ends, history, pieces, samples, send, serve

pytestmark = pytest.mark.kafka

NAMES = "lmann,penman-monteith-fitted,river:rules.AMRules"
LINEUP = Lineup.parse(NAMES, refit_every=20)
SERVE = ("serve", "--compare", NAMES, "--refit-every", "20", "--session-timeout", "3")


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def published(site):
    """The scores topic as compaction will leave it, by station and day."""
    latest = {record.key: record.value for record in site.records("scores")}
    scores = [parse_score(value) for value in latest.values() if value]
    by_day = {(station, score.day): score for station, score in scores}
    assert len(by_day) == len(scores)
    return by_day


def compared(table, lineup=LINEUP):
    """What `fill --compare` finds: the scores by station and day, and each model's RMSE."""
    stations = compare_records(records_of(table), lineup, Settings())
    scores = {(name, s.day): s for name, scored in stations.items() for s in scored.scores()}
    return scores, error_table(stations).set_index(["station", "model"])["rmse_mm"].to_dict()


def test_readings_out_of_order_and_a_kill_give_the_scores_and_metrics_of_fill(site):
    table = history(3, 0.6)
    expected, errors = compared(table)
    old, middle, new = pieces(table, 3)

    send(site, new)
    worker = site.start(*SERVE)
    wait_until(lambda: samples(worker, "panfill_comparator_"), "the first commit")
    send(site, old.iloc[::-1])
    worker.stop()
    worker = site.start(*SERVE)
    send(site, middle, new)

    def exported():
        found = samples(worker, "panfill_comparator_rmse_mm")
        return {(each.labels["station"], each.labels["model"]): each.value for each in found}

    wait_until(lambda: exported() == pytest.approx(errors), "the errors that fill finds")
    wait_until(lambda: published(site) == expected, "the scores that fill finds")
    assert worker.stop(signal.SIGTERM) == 0
    with clients.admin(site.connection) as admin:
        assert site.connection.topic("estimates") not in admin.list_topics()


def test_a_restart_makes_one_fit_and_a_reading_that_was_a_total_loses_its_score(site, monkeypatch):
    made = []
    make = MODELS["lmann"].make

    class Counted(make):
        def fit(self, x, y):
            made.append(len(y))
            return super().fit(x, y)

    monkeypatch.setitem(MODELS, "lmann", Comparator(Counted))
    lineup = Lineup(("lmann",), refit_every=20)
    table = history(1, 0.5).iloc[:-3].assign(pan_days=float("nan"))
    job = comparing(site.connection, lineup, Settings())
    send(site, table)
    serve(site, job)
    before = published(site)
    assert len(made) > 3

    made.clear()
    day = pd.Timestamp(max(day for _, day in before), unit="D") + pd.Timedelta(days=10)
    late = pd.DataFrame({"station": table["station"].iloc[0], "date": [day], "pan_mm": 5.0})
    for news, scored in [(late.assign(pan_days=1.0), 1), (late.assign(pan_days=2.0), 0)]:
        send(site, news)
        serve(site, job)
        assert len(published(site)) == len(before) + scored
    assert 1 <= len(made) <= 2


def test_a_comparator_slower_than_the_session_timeout_keeps_its_partitions(site):
    # Some 25 refits of each model, which take many seconds, come in the one batch.
    send(site, history(1, 0.5))
    options = ["--refit-every", "5", "--session-timeout", "2", "--until-idle"]
    log = site.run("serve", "--compare", "anfis,anfis-crow", *options)
    assert log.count("Holding partitions") == 1
    assert len(published(site)) > 80


@pytest.mark.xdist_group("released")
def test_a_comparator_of_format_1_upgrades_in_place_although_it_is_killed(site):
    table = history(3, 0.6)
    early, late, unprocessed = pieces(table, 3)
    send(site, late, early)  # which the release would not learn, as they came too late
    released.run(site, *SERVE, "--until-idle")
    assert published(site)

    send(site, unprocessed)
    for moment in ("Upgrading", "Upgraded partition"):
        worker = site.start(*SERVE)
        worker.wait_for_log(f"{moment}|Holding")
        assert worker.stop() == -signal.SIGKILL
    serve(site, comparing(site.connection, LINEUP, Settings()))
    assert published(site) == compared(table)[0]


@pytest.mark.xdist_group("released")
def test_an_upgrade_keeps_the_scores_of_days_that_retention_has_cut(site):
    gone, kept = pieces(table := history(2, 0.6), 2)
    send(site, gone, partitions=2)
    with clients.admin(site.connection) as admin:
        boundary = ends(site, admin, "readings")
        send(site, kept)
        released.run(site, *SERVE, "--until-idle")
        admin.delete_records(boundary)
    first_kept = kept.groupby("station", observed=True)["date"].min()
    older = {
        (station, day): score
        for (station, day), score in published(site).items()
        if pd.Timestamp(day, unit="D") < first_kept[station]
    }
    assert len(older) > 100

    job = comparing(site.connection, LINEUP, Settings())
    serve(site, job)
    assert published(site) == older | compared(kept)[0]
    send(site, gone)
    serve(site, job)
    assert compared(table)[0].items() <= published(site).items()
