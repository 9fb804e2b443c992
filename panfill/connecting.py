"""The options that every Kafka command takes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from panfill.options import option_group
from service.stream.connection import Connection, SaslMechanism, SecurityProtocol

Partitions = Annotated[
    int,
    typer.Option(
        min=1,
        max=1000,
        help="Partitions of the readings topic, if it has to be created; the most workers.",
        rich_help_panel="Kafka",
    ),
]


def _option(help: str, **settings: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Kafka", **settings)


def _file(help: str) -> Any:
    return _option(help, exists=True, dir_okay=False)


def _connection(
    bootstrap: Annotated[
        str, _option("Brokers, with commas between.", metavar="HOST:PORT")
    ] = Connection.bootstrap,
    prefix: Annotated[
        str, _option("Names the group and the topics, such as NAME.readings.", metavar="NAME")
    ] = Connection.prefix,
    security_protocol: Annotated[
        SecurityProtocol,
        _option(
            "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.", case_sensitive=False, metavar="NAME"
        ),
    ] = Connection.security_protocol,
    ssl_ca: Annotated[Path | None, _file("Authorities to trust, if not the system's.")] = None,
    ssl_cert: Annotated[Path | None, _file("This client's certificate, for mutual TLS.")] = None,
    ssl_key: Annotated[Path | None, _file("Its key, unless that is in the same file.")] = None,
    sasl_mechanism: Annotated[
        SaslMechanism,
        _option("PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.", case_sensitive=False, metavar="NAME"),
    ] = Connection.sasl_mechanism,
    sasl_username: Annotated[str | None, _option("The user to sign in as.")] = None,
    sasl_password_file: Annotated[
        Path | None, _file("Holds the password. Or set PANFILL_SASL_PASSWORD.")
    ] = None,
) -> Connection:
    # The password is never an option, because other users can read a command line.
    password = os.environ.get("PANFILL_SASL_PASSWORD")
    if sasl_password_file:
        password = sasl_password_file.read_text("utf-8", errors="replace").rstrip("\r\n")
    return Connection(
        bootstrap=bootstrap,
        prefix=prefix,
        security_protocol=security_protocol,
        ssl_ca=ssl_ca,
        ssl_cert=ssl_cert,
        ssl_key=ssl_key,
        sasl_mechanism=sasl_mechanism,
        sasl_username=sasl_username,
        sasl_password=password,
    )


connects = option_group("connection", _connection)
