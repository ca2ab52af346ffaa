"""TLS, and a bastion."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from servers import OWNER, PROGRAMS, call, data_folder, free_port, wait_until
from support import refused, wherry, write


def test_postgres_checks_the_certificate(postgres):
    query = "'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'"
    write("root.crt", postgres.value("SELECT pg_read_file('server.crt')"))
    url = f"{postgres.url}?sslmode=verify-full&sslrootcert=root.crt"
    assert wherry(f"copy {url} - --in-query {query}").out == "ssl\ntrue\n"
    assert "host name" in refused(f"ls {url.replace('127.0.0.1', 'other')}&hostaddr=127.0.0.1")


@pytest.mark.parametrize(
    ("mode", "encrypts"), [("preferred", True), ("required", True), ("disabled", False)]
)
def test_mysql_encrypts_unless_told(mysql, mode, encrypts):
    shown = wherry(f"sql {mysql.url}?ssl-mode={mode} \"SHOW STATUS LIKE 'Ssl_version'\"").out
    assert ("TLS" in shown) == encrypts


def test_mysql_checks_the_certificate(mysql, postgres):
    url = f"{mysql.url}?ssl-mode=verify-identity"
    assert "ssl-ca" in refused(f"ls {url}")
    write("other.crt", postgres.value("SELECT pg_read_file('server.crt')"))
    assert "TLS" in refused(f"ls {url}&ssl-ca=other.crt")
    wherry(f"ls {url}&ssl-ca={mysql.value('SELECT @@datadir')}ca.pem")


@pytest.fixture
def bastion():
    """Its address, and an environment in which ssh knows it and has a key for it."""
    port = free_port()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with data_folder() as folder:
        call("ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / "key", user=OWNER)
        write("known", f"[127.0.0.1]:{port} {(folder / 'key.pub').read_text()}")
        # ssh takes no folder for its configuration from the environment.
        options = f"-F none -i {folder}/key -o UserKnownHostsFile={Path('known').resolve()}"
        write("bin/ssh", f'#!/bin/sh\nexec {PROGRAMS}/bin/ssh {options} "$@"\n')
        Path("bin/ssh").chmod(0o755)
        settings = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={folder}/key.pub"]
        settings += ["StrictModes=no", "PidFile=none", f"HostKey={folder}/key"]
        command = [PROGRAMS / "bin/sshd", "-Df", os.devnull, *(f"-o{s}" for s in settings)]
        # This sshd has a list of users of its own, so that no real account is needed.
        write(
            folder / "passwd", f"guest:*:{folder.stat().st_uid}:{os.getgid()}::{folder}:/bin/sh\n"
        )
        users = {
            "LD_PRELOAD": PROGRAMS / "lib/libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": folder / "passwd",
            "NSS_WRAPPER_GROUP": "/etc/group",
        }
        with subprocess.Popen(command, user=OWNER, cwd=folder, env=users) as sshd:
            try:
                wait_until(listens)
                path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
                yield f"guest@127.0.0.1:{port}", {"PATH": path}
            finally:
                sshd.kill()


def test_a_server_is_reached_through_a_known_bastion(server, bastion):
    through, env = bastion
    wherry(f"copy - {server.at('t')} --out-ssh {through}", stdin="a\n1\n", env=env)
    assert server.table("t") == ["1"]
    assert wherry(f"copy {server.at('t')} - --in-ssh {through}", env=env).out == "a\n1\n"
    write("known", "")
    assert "Host key" in refused(f"copy {server.at('t')} - --in-ssh {through}", env=env)
