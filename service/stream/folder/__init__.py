"""Sending a folder to Kafka as it changes: the work of `panfill replay --follow`."""
