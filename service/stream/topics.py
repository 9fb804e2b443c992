"""Creating the topics, checking their settings, and finding where they end."""

from __future__ import annotations

import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource

from service.stream.connection import StreamError

log = logging.getLogger(__name__)

_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1"}
READINGS = {"cleanup.policy": "delete", **_FOR_EVER}
RESULTS = {"cleanup.policy": "compact"}
# Only closed segments are compacted, and a worker that takes over reads all that is not.
STATE = {**RESULTS, "segment.bytes": str(1 << 26), "segment.ms": str(3_600_000)}
MAX_REJECTED_BYTES = 1 << 21  # room for what only just fitted the readings topic, with headers
REJECTED = {
    "cleanup.policy": "delete",
    "retention.ms": str(90 * 86_400_000),
    "max.message.bytes": str(MAX_REJECTED_BYTES),
}

# Managed brokers refuse some of these, and nothing is lost without them.
_OPTIONAL = ("segment.ms", "segment.bytes", "max.message.bytes", "min.insync.replicas")
_CREATION_REFUSALS = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
    errors.InvalidPartitionsError,
    errors.InvalidTopicError,
)


class Topic(NamedTuple):
    name: str
    id: str  # a topic that is deleted and made again gets another
    partitions: int
    replicas: int
    settings: dict[str, str]  # empty for a user who may not see them


def partition_for(key: bytes, partitions: int) -> int:
    """Where a station belongs among so many partitions. Stored records rely on it for good."""
    return zlib.crc32(key) % partitions


def ensure(
    admin: KafkaAdminClient, name: str, settings: Mapping[str, str], partitions: int
) -> Topic:
    """Create a topic if it is missing, and warn of any unsafe setting that it has."""
    brokers = len(admin.describe_cluster()["brokers"])
    if not partitions_of(admin, [name]):
        _create(admin, name, settings, partitions, min(3, brokers))
        admin.wait_for_topics([name])
    topic = describe(admin, name)
    for hazard in _hazards(topic, settings, brokers):
        log.warning("Unsafe topic %s: %s", name, hazard)
    return topic


def _create(
    admin: KafkaAdminClient, name: str, settings: Mapping[str, str], partitions: int, replicas: int
) -> None:
    """Create a topic with as many of the optional settings as the broker allows."""
    shape = {"num_partitions": partitions, "replication_factor": replicas}

    def refusal(configs: Mapping[str, str], *, trial: bool) -> Exception | None:
        try:
            admin.create_topics({name: shape | {"configs": dict(configs)}}, validate_only=trial)
        except errors.TopicAlreadyExistsError:
            pass  # another process was quicker
        except _CREATION_REFUSALS as error:
            return error  # type: ignore[no-any-return]
        return None

    wanted = {**settings, "min.insync.replicas": str(max(1, replicas - 1))}
    if refusal(wanted, trial=False):
        allowed = {key: value for key, value in wanted.items() if key not in _OPTIONAL}
        for key in _OPTIONAL:
            if key in wanted and not refusal(allowed | {key: wanted[key]}, trial=True):
                allowed[key] = wanted[key]
        if error := refusal(allowed, trial=False):
            needed = ", ".join(f"{key}={value}" for key, value in allowed.items())
            raise StreamError(
                f"the broker refuses to create {name} ({error}): have it created with "
                f"{partitions} partitions and {needed}"
            )
        log.info("The broker does not let %s have %s", name, ", ".join(wanted.keys() - allowed))
    log.info("Created %s: %d partitions, replicated %dx", name, partitions, replicas)


def describe(admin: KafkaAdminClient, name: str) -> Topic:
    (found,) = admin.describe_topics([name])
    if not (partitions := found["partitions"]):
        raise errors.UnknownTopicOrPartitionError(name)
    configs = admin.describe_configs([ConfigResource("TOPIC", name)], config_filter="all")
    settings = {setting: entry["value"] for setting, entry in configs["topic"][name].items()}
    replicas = len(partitions[0]["replica_nodes"])
    return Topic(name, str(found["topic_id"]), len(partitions), replicas, settings)


def ids_of(admin: KafkaAdminClient, topics: Iterable[str]) -> dict[str, str]:
    """The ids of those topics that exist."""
    found = admin.describe_topics(list(topics))
    return {topic["name"]: str(topic["topic_id"]) for topic in found if topic["partitions"]}


def partitions_of(admin: KafkaAdminClient, topics: Iterable[str]) -> list[TopicPartition]:
    """The partitions of those topics that exist."""
    found = []
    for topic in admin.describe_topics(list(topics)):
        if topic["error_code"] == errors.TopicAuthorizationFailedError.errno:
            raise errors.TopicAuthorizationFailedError(topic["name"])
        found += [TopicPartition(topic["name"], p["partition_index"]) for p in topic["partitions"]]
    return sorted(found)


def ends_of(
    admin: KafkaAdminClient, partitions: Iterable[TopicPartition], *, settled: bool = False
) -> dict[TopicPartition, int]:
    """The offset after each partition's last record, or its last `settled` one.

    A consumer reaches the former only once the transactions that are open now have ended.
    """
    isolation = "read_committed" if settled else "read_uncommitted"
    latest = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), isolation)
    return {partition: end.offset for partition, end in latest.items()}


def beginnings_of(
    admin: KafkaAdminClient, partitions: Iterable[TopicPartition]
) -> dict[TopicPartition, int]:
    """The first offset of each partition that retention has left."""
    earliest = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
    return {partition: first.offset for partition, first in earliest.items()}


def _hazards(topic: Topic, wanted: Mapping[str, str], brokers: int) -> Iterator[str]:
    actual = topic.settings
    for name in ("cleanup.policy", *(_FOR_EVER if wanted is READINGS else ())):
        if actual.get(name, wanted[name]) != wanted[name]:
            yield f"{name}={actual[name]} can discard data that is needed; set it to {wanted[name]}"
    if actual.get("unclean.leader.election.enable") == "true":
        yield "unclean.leader.election.enable=true can undo committed writes; set it to false"
    if topic.replicas == 1 < brokers:
        yield "it has one replica, so losing one broker loses it"
    if topic.replicas > 2 and actual.get("min.insync.replicas") == "1":
        yield "min.insync.replicas=1 accepts a write that only one broker holds; set it to 2"
