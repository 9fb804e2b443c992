"""Where the cluster is, how to sign in to it, and what the topics are called."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, field
from pathlib import Path

from service.errors import PanfillError

PARTITIONS = 6  # of a new readings topic


class StreamError(PanfillError):
    """Something on the cluster, or in the way to it, that waiting will not mend."""


class SecurityProtocol(enum.StrEnum):
    """Kafka's names for TLS, SASL, both or neither."""

    PLAINTEXT = "PLAINTEXT"
    SSL = "SSL"
    SASL_PLAINTEXT = "SASL_PLAINTEXT"
    SASL_SSL = "SASL_SSL"


class SaslMechanism(enum.StrEnum):
    """The ways to present a password."""

    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"


@dataclass(frozen=True)
class Connection:
    """One deployment on one cluster. Its prefix names the consumer group and every topic."""

    bootstrap: str = "127.0.0.1:9092"
    prefix: str = "panfill"
    security_protocol: SecurityProtocol = SecurityProtocol.PLAINTEXT
    ssl_ca: Path | None = None
    ssl_cert: Path | None = None
    ssl_key: Path | None = None
    sasl_mechanism: SaslMechanism = SaslMechanism.SCRAM_SHA_512
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for address in self.addresses:
            match = re.fullmatch(r"(\[[\w:.%]+\]|[\w.-]+)(:(\d+))?", address)
            if not match or int(match[3] or 0) > 65535:
                raise StreamError("--bootstrap must be HOST:PORT, or several with commas between")
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", self.prefix):
            raise StreamError("--prefix must be 1 to 200 letters, digits, dots, dashes or _")
        # Credentials that the protocol would ignore mean that less is protected than was meant.
        protocol = self.security_protocol
        if (self.ssl_ca or self.ssl_cert or self.ssl_key) and not self.encrypted:
            raise StreamError("the --ssl options need --security-protocol SSL or SASL_SSL")
        if self.ssl_key and not self.ssl_cert:
            raise StreamError("--ssl-key needs --ssl-cert")
        if not protocol.startswith("SASL"):
            if self.sasl_username or self.sasl_password:
                raise StreamError(
                    "a username or password needs --security-protocol SASL_SSL or SASL_PLAINTEXT"
                )
        elif not (self.sasl_username and self.sasl_password):
            raise StreamError(
                f"{protocol} needs --sasl-username, and a password in PANFILL_SASL_PASSWORD or "
                "--sasl-password-file"
            )

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.bootstrap.split(",")]

    @property
    def encrypted(self) -> bool:
        return self.security_protocol.endswith("SSL")

    def topic(self, name: str) -> str:
        """The full name of a topic such as `readings`."""
        return f"{self.prefix}.{name}"
