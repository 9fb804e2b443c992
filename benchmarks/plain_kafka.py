"""The peers of `replay` and `export`: plain scripts with pandas and confluent-kafka's C client.

Usage: plain_kafka.py replay|export BOOTSTRAP TOPIC FILE
"""

import json
import sys

import pandas as pd
from confluent_kafka import Consumer, Producer, TopicPartition

command, bootstrap, topic, path = sys.argv[1:]

if command == "replay":
    producer = Producer({"bootstrap.servers": bootstrap, "queue.buffering.max.messages": 0})
    for row in pd.read_csv(path).sort_values("date", kind="stable").to_dict("records"):
        present = {name: value for name, value in row.items() if value == value}
        producer.produce(topic, json.dumps(present), row["station"])
    producer.flush()
else:
    settings = {"group.id": "export", "enable.auto.commit": False, "enable.partition.eof": True}
    consumer = Consumer({"bootstrap.servers": bootstrap, **settings})
    unfinished = set(consumer.list_topics(topic).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition, 0) for partition in unfinished])
    latest = {}
    while unfinished:
        for message in consumer.consume(10_000, 0.05):
            if message.error():
                unfinished.discard(message.partition())
            else:
                latest[message.key()] = json.loads(message.value())
    table = pd.DataFrame(latest.values()).sort_values(["station", "date"])
    table["flags"] = table["flags"].str.join(";")
    table.to_csv(path, index=False, float_format="%.3f")
