"""TLS and SASL, against a broker that demands them."""

import dataclasses
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from service.stream import clients
from service.stream.connection import Connection, SaslMechanism, SecurityProtocol, StreamError
from tests.support.kafka import Broker, Site, free_port, wait_until
from tests.support.stream import get, history

pytestmark = [pytest.mark.kafka, pytest.mark.xdist_group("secured")]

PASSWORD = "correct-horse"
_LOGIN = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A broker with a listener for each protocol, and the files that its clients need."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    (folder / "password").write_text(f"{PASSWORD}\n")
    for name, identity in [("broker", "127.0.0.1"), ("client", "client.example")]:
        issued = authority.issue_cert(identity)
        key = load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / f"{name}.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())

    ports = {name: free_port() for name in ("PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT")}
    protocols = ",".join(f"{name}:{name}" for name in ports)
    ports["MISNAMED"], controller = free_port(), free_port()
    listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
    logins = {
        "plain": f'{_LOGIN}.plain.PlainLoginModule required user_ann="{PASSWORD}";',
        "scram-sha-256": f"{_LOGIN}.scram.ScramLoginModule required;",
        "scram-sha-512": f"{_LOGIN}.scram.ScramLoginModule required;",
    }
    settings = [
        f"listeners={listeners},CONTROLLER://127.0.0.1:{controller}",
        f"controller.quorum.voters=1@127.0.0.1:{controller}",
        f"listener.security.protocol.map={protocols},MISNAMED:SSL,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name=PLAINTEXT",
        "ssl.keystore.type=PEM",
        f"ssl.keystore.location={folder / 'broker.pem'}",
        "ssl.truststore.type=PEM",
        f"ssl.truststore.location={folder / 'ca.pem'}",
        f"listener.name.misnamed.ssl.keystore.location={folder / 'client.pem'}",
        "listener.name.ssl.ssl.client.auth=required",
        f"sasl.enabled.mechanisms={','.join(SaslMechanism)}",
        *(
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config={login}"
            for listener in ("sasl_ssl", "sasl_plaintext")
            for mechanism, login in logins.items()
        ),
    ]
    with Broker(folder, *settings, port=ports["PLAINTEXT"]) as broker:
        broker.start()
        with clients.admin(Connection(broker.bootstrap)) as admin:
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                user = UserScramCredentialUpsertion("ann", mechanism, PASSWORD)
                admin.alter_user_scram_credentials([user])
        addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        yield SimpleNamespace(broker=broker, folder=folder, addresses=addresses)


def connect(connection):
    wait_until(lambda: clients.unreachable(connection) is None, "the broker")


def signing_in(secured, protocol="SASL_SSL", **changes):
    connection = Connection(
        secured.addresses[protocol],
        security_protocol=SecurityProtocol(protocol),
        ssl_ca=secured.folder / "ca.pem" if protocol == "SASL_SSL" else None,
        sasl_username="ann",
        sasl_password=PASSWORD,
    )
    return dataclasses.replace(connection, **changes)


@pytest.mark.parametrize(
    ("protocol", "options"),
    [
        ("SSL", {"SSL_CERT": "{folder}/client.pem"}),
        ("SASL_SSL", {"SASL_USERNAME": "ann", "SASL_PASSWORD_FILE": "{folder}/password"}),
        (
            "SASL_SSL",
            {"SASL_USERNAME": "ann", "SASL_PASSWORD": PASSWORD, "SASL_MECHANISM": "plain"},
        ),
    ],
)
def test_every_command_works_and_shows_no_password(secured, tmp_path, protocol, options):
    table = history(2)
    table.to_csv(tmp_path / "records.csv", index=False)
    options = options | {
        "BOOTSTRAP": secured.addresses[protocol],
        "SECURITY_PROTOCOL": protocol,
        "SSL_CA": "{folder}/ca.pem",
    }
    with Site(secured.broker, tmp_path) as site:
        site.env |= {f"PANFILL_{k}": v.format(folder=secured.folder) for k, v in options.items()}
        site.run("replay", tmp_path / "records.csv")
        site.run("serve", "--until-idle")
        assert site.export().count(b"\n") > len(table)
        dashboard = site.start("dashboard")
        wait_until(lambda: get(dashboard, "/readyz")[0] == 200, "the dashboard to catch up")
        assert not any(PASSWORD in process.log for process in site.processes)


@pytest.mark.parametrize("mechanism", SaslMechanism)
def test_each_mechanism_takes_only_the_right_password(secured, mechanism):
    connect(signing_in(secured, "SASL_PLAINTEXT", sasl_mechanism=mechanism))
    connect(connection := signing_in(secured, sasl_mechanism=mechanism))
    with pytest.raises(StreamError, match="refused access") as refusal:
        connect(dataclasses.replace(connection, sasl_password="guess"))
    assert "guess" not in str(refusal.value)


def test_a_worker_with_a_wrong_password_stops(secured, tmp_path):
    options = ["--security-protocol", "SASL_PLAINTEXT", "--sasl-username", "ann"]
    options += ["--bootstrap", secured.addresses["SASL_PLAINTEXT"]]
    with Site(secured.broker, tmp_path) as site:
        log = site.run("serve", *options, env={"PANFILL_SASL_PASSWORD": "guess"}, fails=True)
    assert "refused access" in log
    assert "guess" not in log


def test_a_broker_is_trusted_only_by_its_authority_and_under_its_name(secured):
    for change in [
        {"ssl_ca": secured.folder / "other-ca.pem"},
        {"ssl_ca": None},
        {"bootstrap": secured.addresses["MISNAMED"]},
    ]:
        with pytest.raises(StreamError, match="CERTIFICATE_VERIFY_FAILED"):
            connect(signing_in(secured, **change))


def test_a_file_that_is_not_a_certificate_is_named_as_the_trouble(secured):
    with pytest.raises(StreamError, match="--ssl files must be unencrypted PEM"):
        clients.unreachable(signing_in(secured, ssl_ca=secured.folder / "password"))
