"""A throwaway PostgreSQL server and pooler, reachable only through sockets in their own folder."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

_USER = "postgres" if os.geteuid() == 0 else None  # neither will run as root


@pytest.fixture(scope="session")
def postgres_url():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if initdb is None:
        pytest.skip("No PostgreSQL server is installed: initdb was not found.")
    with TemporaryDirectory(prefix="dpsql-pg-") as folder:  # a socket's path must be short
        if _USER:
            shutil.chown(folder, _USER)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=_USER, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-c listen_addresses='' -c fsync=off -k {folder}"
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", options)
        try:
            yield f"postgresql+psycopg://postgres@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="session")
def pooled_url(postgres_url):
    """Through pgbouncer in transaction mode, where all clients share one session."""
    pgbouncer = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    if pgbouncer is None:
        pytest.skip("pgbouncer is not installed.")
    folder = postgres_url.partition("host=")[2]
    settings = Path(folder, "pgbouncer.ini")
    settings.write_text(
        f"[databases]\npostgres = host={folder} user=postgres\n"
        f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
        "log_connections = 0\nlog_disconnections = 0\n"
    )
    with subprocess.Popen([pgbouncer, settings], user=_USER, stderr=subprocess.PIPE) as pooler:
        try:
            assert any(b"process up" in line for line in pooler.stderr), "pgbouncer did not start"
            yield f"{postgres_url}&port=6432"
        finally:
            pooler.kill()
