import json

import pytest

from service.stream import clients, topics
from tests.support.kafka import wait_until
from tests.support.stream import get, history, send, stations_of


def test_a_stations_partition_never_changes():
    assert [topics.partition_for(name, 6) for name in (b"Mildura", b"014015", b"")] == [4, 3, 0]


@pytest.mark.kafka
def test_missing_topics_are_created_safe(site):
    assert "Unsafe" not in site.run("serve", "--until-idle", "--partitions", "3")
    with clients.admin(site.connection) as admin:
        for name, partitions, policy in [
            ("readings", 3, "delete"),
            ("estimates", 3, "compact"),
            ("state", 3, "compact"),
            ("forwarded", 3, "delete"),
            ("rejected", 1, "delete"),
        ]:
            topic = site.connection.topic(name)
            assert len(topics.partitions_of(admin, [topic])) == partitions
            assert topics.describe(admin, topic).settings["cleanup.policy"] == policy
        assert (
            topics.describe(admin, site.connection.topic("readings")).settings["retention.ms"]
            == "-1"
        )


@pytest.mark.kafka
def test_unsafe_topics_are_named_in_a_log_of_json_lines(site):
    readings, state = site.connection.topic("readings"), site.connection.topic("state")
    with clients.admin(site.connection) as admin:
        admin.create_topics([readings, state], wait_for_metadata=True)
    events = map(json.loads, site.run("serve", "--until-idle", "--log-json").splitlines())
    warnings = [event["message"] for event in events if event["level"] == "WARNING"]
    assert any(f"{readings}: retention.ms=604800000" in warning for warning in warnings)
    assert any(f"{state}: cleanup.policy=delete" in warning for warning in warnings)


@pytest.mark.kafka
def test_a_worker_beyond_the_partitions_stands_by_and_takes_over(site):
    send(site, history(2), partitions=1)
    workers = [site.start("serve", "--session-timeout", "3") for _ in range(2)]

    def roles():
        active = [worker for worker in workers if stations_of(worker)]
        standby = [worker for worker in workers if "Standing by" in worker.log.splitlines()[-1]]
        # A rebalance between those two looks can show one worker in both roles.
        return len(active) == len(standby) == 1 and active != standby and (*active, *standby)

    active, standby = wait_until(roles, "one worker to stand by")
    wait_until(lambda: get(standby, "/readyz")[0] == 200, "the standby to be ready")
    active.stop()
    wait_until(lambda: len(stations_of(standby)) == 2, "the standby to take over")
