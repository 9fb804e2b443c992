"""A broker that refuses things, as managed ones do, and that is restarted."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from service.stream import clients, topics, transactions
from service.stream.connection import StreamError
from service.stream.send import Sender
from tests.support.kafka import CACHE, SCRIPT, Broker, Site, wait_until
from tests.support.stream import assert_promise, ends, history, send, serve

pytestmark = [pytest.mark.kafka, pytest.mark.xdist_group("managed")]

POLICY = Path(__file__).parents[2] / "support" / "ManagedTopics.java"


@pytest.fixture(scope="module")
def managed(broker, tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("a broker's policy needs a Java compiler")
    folder = tmp_path_factory.mktemp("managed")
    jars = CACHE / (
        "kafka-" + re.search(r"version=(\S+)", SCRIPT.read_text())[1]
    )  # `broker` has them
    plugins = folder / "kafka" / "plugins"
    subprocess.run(["javac", "-cp", f"{jars}/*", "-d", plugins, POLICY], check=True)
    with Broker(folder, "create.topic.policy.class.name=ManagedTopics") as own:
        own.start()
        yield own


@pytest.fixture
def site(managed, tmp_path):
    with Site(managed, tmp_path) as fresh:
        yield fresh


def test_topics_do_without_the_optional_settings_that_are_refused(site):
    table = history(2)
    send(site, table)
    serve(site)
    assert_promise(site, table)
    with clients.admin(site.connection) as admin:
        state = topics.describe(admin, site.connection.topic("state")).settings
        rejected = topics.describe(admin, site.connection.topic("rejected")).settings
    assert (state["cleanup.policy"], state["segment.ms"]) == ("compact", "604800000")
    assert rejected["max.message.bytes"] == topics.REJECTED["max.message.bytes"]


def test_a_topic_that_is_refused_outright_is_an_error_that_says_what_to_create(site):
    refusal = site.run("serve", "--prefix", "forbidden", fails=True)
    assert "no topics of this name" in refusal
    assert "6 partitions and cleanup.policy=delete, retention.ms=-1" in refusal


def test_a_refusal_that_lasts_is_an_error_and_not_a_wait(site, monkeypatch):
    monkeypatch.setattr(clients, "PATIENCE_S", 1)
    monkeypatch.setattr(transactions, "_TRANSACTION_TIMEOUT_S", 1_000_000)
    with pytest.raises(StreamError, match=r"keeps refusing.*InvalidTransactionTimeout"):
        serve(site)


def test_replay_rides_out_a_restart(site, managed):
    table = history(2)
    table.to_csv(path := site.folder / "records.csv", index=False)
    send(site)
    replay = site.start("replay", path, "--speed", "100")
    with clients.admin(site.connection) as admin:
        wait_until(lambda: any(ends(site, admin, "readings").values()), "replay to begin")
    managed.kill()
    with pytest.raises(StreamError, match="no Kafka broker answers"):
        Sender(site.connection, patience_s=0)
    managed.start()

    assert replay.wait() == 0, replay.log
    serve(site)
    assert_promise(site, table)


def test_replay_that_is_refused_part_way_says_how_much_it_sent(site):
    small = history(1)[["station", "date", "pan_mm"]].assign(pan_mm=4.0)
    small.assign(donors=["B" * 200 if n == 50 else None for n in range(len(small))]).to_csv(
        path := site.folder / "records.csv", index=False
    )
    send(site)
    site.configure("readings", {"max.message.bytes": "250", "compression.type": "uncompressed"})
    refusal = site.run("replay", path, "--speed", "100", fails=True)
    sent, total = re.search(r"after sending (\d+) of (\d+) messages", refusal).groups()
    assert int(total) == len(small)
    assert int(sent) <= len(site.records("readings")) < len(small)
