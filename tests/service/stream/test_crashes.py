"""Whatever happens to workers or broker, the export equals the fill."""

import json
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from service.record.messages import encode_readings
from service.stream import clients, topics
from tests.support.kafka import Broker, Site, free_port, wait_until
from tests.support.stream import (
    ALL_PARTITIONS,
    assert_promise,
    fill_file,
    get,
    history,
    is_in_transaction,
    pieces,
    produce,
    send,
    serve,
    stations_of,
    wait_for_transaction,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka

SERVE = ("serve", "--session-timeout", "2")


def scrambled(table, chance):
    """A table's messages, split by field, repeated and shuffled. Some have no key."""
    messages = []
    for key, value in encode_readings(table):
        whole = json.loads(value)
        fields = chance.sample(sorted(whole.keys() - {"station", "date"}), len(whole) - 2)
        cut = chance.choice([len(fields), chance.randrange(len(fields) + 1)])
        for names in filter(None, [fields[:cut], fields[cut:]]):
            part = json.dumps({name: whole[name] for name in ("station", "date", *names)}).encode()
            messages += [(chance.choice([key, key, None]), part)] * chance.choice([1, 1, 1, 2])
    chance.shuffle(messages)
    return messages


def test_twenty_kills_and_any_order_splitting_and_repetition_give_the_file_that_fill_does(site):
    table, chance, cut_short = history(12, 3), random.Random(0), 0
    messages = scrambled(table, chance)
    send(site)
    workers = []  # two at a time, so that messages are forwarded as well
    with clients.admin(site.connection) as admin:
        for number in range(20):
            workers += [site.start(*SERVE) for _ in range(2 - len(workers))]
            workers[-1].wait_for_log("Holding partitions")
            produce(site, [*messages[number::20], (None, b"poison %d" % number)])
            if number % 2:
                wait_for_transaction(site, admin)
            else:
                time.sleep(chance.uniform(0, 0.6))  # picks the moment; nothing depends on it
            assert workers.pop(chance.randrange(2)).stop() == -signal.SIGKILL
            cut_short += is_in_transaction(site, admin)
    workers[0].stop()
    serve(site)

    assert cut_short
    assert site.records("forwarded")
    table.to_csv(path := site.folder / "records.csv", index=False)
    assert site.export() == fill_file(site, path)
    assert site.export("--live") == fill_file(site, path, "--live")
    assert Counter(record.value for record in site.records("rejected")) == {
        b"poison %d" % number: 1 for number in range(20)
    }


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_that_is_asked_to_stop_exits_cleanly(site, how):
    table = history(12, 4)
    send(site, table)
    worker = site.start("serve")
    worker.wait_for_log("Holding partitions")
    with clients.admin(site.connection) as admin:
        wait_for_transaction(site, admin)

    assert worker.stop(how) == 0
    assert "Stopped" in worker.log
    assert "Traceback" not in worker.log
    serve(site)
    assert_promise(site, table)


def test_until_idle_does_not_report_success_when_cut_short(site):
    send(site, history(24, 10))
    worker = site.start("serve", "--until-idle")
    worker.wait_for_log("Serving metrics")
    assert worker.stop(signal.SIGTERM) == 1


def test_workers_come_and_go_and_their_series_go_with_their_stations(site):
    table = history(24, 2)
    names, parts = set(table["station"]), iter(pieces(table, 5))
    send(site, next(parts))
    first = site.start(*SERVE)
    wait_until(lambda: stations_of(first) == names, "one worker to show every station")

    second, third = site.start(*SERVE), site.start(*SERVE)
    send(site, next(parts))

    def shared_out():
        shares = [stations_of(worker) for worker in (first, second, third)]
        return all(shares) and sorted(name for share in shares for name in share) == sorted(names)

    wait_until(shared_out, "each station to show on just one worker")
    send(site, next(parts))
    assert first.stop(signal.SIGTERM) == 0
    send(site, next(parts))
    third.stop()
    send(site, next(parts))
    wait_until_caught_up(site)

    wait_until(lambda: stations_of(second) == names, "the last worker to show every station")
    assert_promise(site, table)


def test_a_frozen_worker_that_wakes_cannot_undo_its_successor(site):
    table = history(12, 6)
    early, middle, late = pieces(table, 3)
    send(site, early)
    frozen = site.start(*SERVE)
    frozen.wait_for_log(ALL_PARTITIONS)
    with clients.admin(site.connection) as admin:
        wait_for_transaction(site, admin)
    frozen.send_signal(signal.SIGSTOP)

    successor = site.start(*SERVE)
    successor.wait_for_log(ALL_PARTITIONS)
    send(site, middle)
    wait_until_caught_up(site)
    frozen.send_signal(signal.SIGCONT)
    frozen.wait_for_log(r"Holding partitions \[\d, \d, \d\]")
    send(site, late)
    wait_until_caught_up(site)

    assert_promise(site, table)
    assert (frozen.poll(), successor.poll()) == (None, None)


def test_a_failed_send_commits_nothing_and_is_tried_again(site):
    table, estimates = history(), site.connection.topic("estimates")
    send(site, table)
    with clients.admin(site.connection) as admin:
        topics.ensure(admin, estimates, topics.RESULTS | {"max.message.bytes": "100"}, 6)
        worker = site.start("serve", "--until-idle")
        worker.wait_for_log("Kafka failed.*TooLarge")
        assert site.records("state") == site.records("estimates") == []
        site.configure("estimates", {"max.message.bytes": "8000"})  # less than a batch, still

    worker.wait_for_log("Stopped after")
    assert_promise(site, table)


def test_a_worker_waits_for_the_broker_and_outlives_it(tmp_path):
    table = history(12, 6)
    early, middle, late = pieces(table, 3)
    with Broker(tmp_path) as broker, Site(broker, tmp_path) as site:
        worker, impatient = site.start("serve"), site.start("serve")
        for each in (worker, impatient):
            each.wait_for_log(f"Waiting: no Kafka broker answers at {broker.bootstrap}")
        assert impatient.stop(signal.SIGTERM) == 0
        assert (get(worker, "/healthz")[0], get(worker, "/readyz")[0]) == (200, 503)

        broker.start()
        send(site, early)
        wait_until_caught_up(site)
        wait_until(lambda: get(worker, "/readyz")[0] == 200, "the worker to be ready")

        with clients.admin(site.connection) as admin:
            worker.send_signal(signal.SIGSTOP)  # so that there is work to be caught at
            send(site, middle)
            worker.send_signal(signal.SIGCONT)
            wait_for_transaction(site, admin)
        broker.kill()
        wait_until(lambda: get(worker, "/readyz")[0] == 503, "the worker to notice")
        assert get(worker, "/healthz")[0] == 200

        broker.start()
        send(site, late)
        wait_until_caught_up(site)
        assert_promise(site, table)


def test_topics_are_replicated_so_that_a_cluster_can_lose_a_broker_for_good(tmp_path):
    table, controller = history(12, 4), free_port()
    early, late = pieces(table, 2)
    shared = [
        f"controller.quorum.voters=1@127.0.0.1:{controller}",
        "offsets.topic.replication.factor=3",
        "transaction.state.log.replication.factor=3",
    ]
    with ExitStack() as stack:
        nodes = []
        for number in (1, 2, 3):
            port, folder = free_port(), tmp_path / str(number)
            own = [f"node.id={number}", f"listeners=CLIENT://127.0.0.1:{port}"]
            if number == 1:
                own[1] += f",CONTROLLER://127.0.0.1:{controller}"
            else:
                own.append("process.roles=broker")
            folder.mkdir()
            nodes.append(stack.enter_context(Broker(folder, *shared, *own, port=port)))
            nodes[-1].start()
        site = stack.enter_context(Site(nodes[0], tmp_path))
        send(site, early)
        worker = site.start("serve")
        worker.wait_for_log("Holding partitions")
        with clients.admin(site.connection) as admin:
            state = topics.describe(admin, site.connection.topic("state"))
            assert (state.replicas, state.settings["min.insync.replicas"]) == (3, "2")
            wait_for_transaction(site, admin)
        nodes[2].kill()

        send(site, late)
        wait_until_caught_up(site)
        assert_promise(site, table)
