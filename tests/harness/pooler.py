"""PgBouncer, which offers only the database "shop", under the given name; or with "*", all.

All its clients share one pool, unless each is to sign in with its own password.
"""

import shutil
import subprocess

import psycopg

from .base import Scratch, free_port, wait_for
from .postgres import APPLICATION_LOGIN, _owner


class Pooler:
    def __init__(
        self, postgres, size=1, name="shop", mode="transaction", own_logins=False, **others
    ):
        """Other keywords are PgBouncer's settings."""
        self._scratch = Scratch()
        self.port, self.name = free_port(), "shop" if name == "*" else name
        settings = self._scratch.path / "pgbouncer.ini"
        self.passwords = postgres.passwords if own_logins else {}
        logins = self._scratch.path / "logins"
        logins.write_text("".join(f'"{who}" "{word}"\n' for who, word in self.passwords.items()))
        logins.chmod(0o644)
        user, check = ("", "scram-sha-256") if own_logins else (f"user={APPLICATION_LOGIN}", "any")
        database = "" if name == "*" else "dbname=shop"
        settings.write_text(
            f"[databases]\n{name} = {database} host={postgres.data} port={postgres.port} {user}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            f"unix_socket_dir =\nauth_type = {check}\nauth_file = {logins}\npool_mode = {mode}\n"
            f"default_pool_size = {size}\n"
            + "".join(f"{setting} = {value}\n" for setting, value in others.items())
        )
        settings.chmod(0o644)
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        self._process = subprocess.Popen([program, "--quiet", settings], cwd="/", **_owner())
        self.pid = self._process.pid
        wait_for(self._answers, "PgBouncer to start", interval=0.02)

    def _answers(self):
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, login=APPLICATION_LOGIN):
        return f"postgresql://{login}@127.0.0.1:{self.port}/{self.name}?sslmode=disable"

    def connect(self, **options):
        options.setdefault("password", self.passwords.get(APPLICATION_LOGIN))
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user=APPLICATION_LOGIN, dbname=self.name, **options
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._scratch.close()
