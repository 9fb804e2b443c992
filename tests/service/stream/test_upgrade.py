"""A deployment of format 1, written by the release itself, upgrades in place."""

import random
import signal
import time
from dataclasses import replace

import pandas as pd
import pytest

from service.model.settings import Settings
from service.record.estimate import Flag, Source
from service.record.messages import encode_readings
from service.stream import clients
from service.stream.connection import StreamError
from service.stream.stored import read_stored
from tests.support import released
from tests.support.kafka import wait_until
from tests.support.stream import (
    assert_promise,
    ends,
    history,
    pieces,
    produce,
    published,
    reading,
    send,
    serve,
)

pytestmark = [pytest.mark.kafka, pytest.mark.xdist_group("released")]

ARID = "synthetic-arid-1"
QUICK = ("--session-timeout", "2")


def folded(site, name):
    latest = {record.key: record.value for record in site.records(name)}
    return {key: value for key, value in latest.items() if value is not None}


def old_export(site):
    released.run(site, "export", "-o", path := site.folder / "old.csv")
    return pd.read_csv(path, parse_dates=["date"])


def cut(site, offsets):
    """As retention does."""
    with clients.admin(site.connection) as admin:
        admin.delete_records(offsets)


def test_an_upgrade_that_is_killed_again_and_again_loses_nothing_and_leaves_no_patch(site):
    table, chance = history(8, 3), random.Random(0)
    archive, recent, unprocessed, *later = pieces(table, 9)
    send(site, recent)
    produce(site, [(None, value) for _, value in encode_readings(archive)])  # which become patches
    produce(site, [(None, b"old poison")])
    released.run(site, "serve", "--until-idle")
    assert any(key.endswith(b"/patch") for key in folded(site, "estimates"))

    old = released.start(site, "serve", *QUICK)
    old.wait_for_log("Holding partitions")
    workers = [site.start("serve", *QUICK)]
    workers[0].wait_for_log("workers of another version are in group")
    with clients.admin(site.connection) as admin:
        before = ends(site, admin, "estimates")
        send(site, unprocessed)
        wait_until(lambda: ends(site, admin, "estimates") != before, "the old worker to write")
        old.stop()
    produce(site, [(None, b"new poison")])
    for number, piece in enumerate(later):
        workers += [site.start("serve", *QUICK) for _ in range(min(number + 1, 2) - len(workers))]
        victim = workers.pop(0)
        victim.wait_for_log("Upgraded|Holding" if number % 2 else "Upgrading|Holding")
        time.sleep(chance.uniform(0, 0.05 * number))  # so the first dies before it has finished
        assert victim.stop() == -signal.SIGKILL
        send(site, piece)
    workers[0].stop()
    serve(site)

    assert any("Upgrading" in each.log and "Holding" not in each.log for each in site.processes)
    assert_promise(site, table)
    assert len(folded(site, "estimates")) == len(published(site))
    assert sorted(each.value for each in site.records("rejected")) == [b"new poison", b"old poison"]
    assert "newer panfill" in released.run(site, "serve", "--until-idle", fails=True)


def test_the_last_old_message_still_wins_and_later_resends_change_nothing(site):
    def pan(value):
        return reading(ARID, date="2020-01-01", pan_mm=value)

    send(site, partitions=2)
    produce(site, [pan(5.0)])
    released.run(site, "serve", "--until-idle", "--max-rules", "4")
    produce(site, [pan(6.0), pan(5.0)])  # while no worker runs
    with pytest.raises(StreamError, match="yet to be upgraded"):
        read_stored(site.connection)
    with pytest.raises(StreamError, match="run with --max-rules 4"):
        serve(site)

    for later, standing_mm in [([], 5.0), ([pan(6.0)], 5.0), ([pan(7.0), pan(5.0)], 7.0)]:
        produce(site, later)
        serve(site, settings=Settings(max_rules=4))
        assert published(site)["observed_mm"].tolist() == [standing_mm]


@pytest.mark.parametrize("share_cut", [0.5, 1])
def test_what_retention_has_cut_is_carried_over_until_it_is_sent_again(site, share_cut):
    table = history(3, 2)
    is_late = (table["station"] == ARID) & table["date"].between("2023-02-07", "2023-02-08")
    sent = pd.concat([table[~is_late], table[is_late]])
    first, kept = sent.iloc[: int(share_cut * len(sent))], sent.iloc[int(share_cut * len(sent)) :]
    send(site, first, partitions=2)
    with clients.admin(site.connection) as admin:
        boundary = ends(site, admin, "readings")
    send(site, kept)
    released.run(site, "serve", "--until-idle")
    before = old_export(site)
    cut(site, boundary)

    worker = site.start("serve", *QUICK)
    worker.wait_for_log("Upgraded partition")
    worker.stop()
    serve(site)

    after = published(site)
    assert after[["station", "date"]].to_numpy().tolist() == before.iloc[:, :2].to_numpy().tolist()
    assert after["observed_mm"].tolist() == pytest.approx(
        before["observed_mm"].tolist(), nan_ok=True
    )
    is_cut = after["date"] < first["date"].max()
    is_fill = is_cut & before["source"].isin(["estimated", "seasonal"])
    assert is_fill.sum() > 10
    assert after["pan_mm"][is_fill].tolist() == before["pan_mm"][is_fill].tolist()
    assert (after["flags"][is_fill] & Flag.CARRIED).all()
    assert not (after["flags"][after["date"] > first["date"].max()] & Flag.CARRIED).any()
    assert not (after["flags"][after["source"] == Source.OBSERVED] & Flag.CARRIED).any()
    assert after["pan_mm"][is_cut].sum() == pytest.approx(before["pan_mm"][is_cut].sum(), rel=2e-3)
    latitudes = table.groupby("station")["latitude"].last().to_dict()
    assert {
        n: r.site.latitude for n, r in read_stored(site.connection).records.items()
    } == latitudes

    send(site, table)
    serve(site)
    reported = published(site).merge(table[["station", "date"]])
    assert len(reported) == len(table)
    assert not (reported["flags"] & Flag.CARRIED).any()


def test_a_comparator_is_upgraded_with_the_workers(site):
    compare = ("serve", "--until-idle", "--compare", "penman-monteith-fitted")
    table = history(2)
    send(site, table, partitions=2)
    released.run(site, *compare)
    old = folded(site, "scores")
    assert "Upgraded partition" in site.run(*compare)
    upgraded = folded(site, "scores")

    site.env["PANFILL_PREFIX"] += "-afresh"
    site.connection = replace(site.connection, prefix=site.env["PANFILL_PREFIX"])
    send(site, table, partitions=2)
    site.run(*compare)
    assert old != upgraded == folded(site, "scores")
