"""A real PostgreSQL on 127.0.0.1, which asks for a password."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.kafka import free_port

PASSWORD = "s3cret:p@ss/word"


def programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    return found and Path(found).parent


@contextmanager
def running():
    """Start a server, and give a function that makes a database and returns its URL."""
    import psycopg

    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs() / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user)

        def new_database():
            name = f"test_{uuid.uuid4().hex}"
            account = {"host": "127.0.0.1", "port": port, "user": "pans", "password": PASSWORD}
            with psycopg.connect(dbname="postgres", autocommit=True, **account) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            return f"postgresql://pans@127.0.0.1:{port}/{name}"

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "postgres")
        run("initdb", "-Upans", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("PostgreSQL is not installed: apt-get install postgresql")
    with running() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def database_url(request, tmp_path):
    """The URL of an empty database, without its password."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/pans.db"
    return request.getfixturevalue("postgres")()
