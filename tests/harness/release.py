"""What a release stored, saved by `make release-store` for later ones to open.

    backup/         from `darlingctl backup --secrets`
    state/          the state directory, without logs, sockets or the store's data
    journal.jsonl   from `darlingctl journal export`, with public.key
    found.json      what a later release must still find

The keys and passwords in it were made for the occasion, and open nothing.
"""

import base64
import contextlib
import json
import shutil
import signal
import sys
from pathlib import Path

from .actions import Actor
from .base import IS_ROOT, run, wait_for
from .instance import Instance, start_darlingctl
from .postgres import Postgres, postgres_program

FOUND = "found.json"
# The store names secrets by their paths and pins a channel's address, so a
# saved instance is always made, and opened, in this directory and with this port.
DIRECTORY = Path("/tmp/darling-release")
WEBHOOK_PORT = 18725
WEBHOOK_KEY = b"signs the saved release's webhook"
SETTINGS = {
    "node": "saved",
    "collect.activity_interval": "200ms",
    "collect.minute_interval": "1s",
}
# What a person would look for afterwards, and which commands show it.
SHOWN = {
    ("server", "list"): "shop",
    ("agent", "list"): "medic",
    ("route", "list"): "act",
    ("channel", "list"): "hook",
    ("secret", "list"): "darling_monitor",
    ("source", "list"): "prometheus",
    ("threshold", "list"): "Blocking Detected",
    ("rule", "list"): "crowded",
    ("mute", "list", "--all"): "Long-Running Query",
    ("note", "list"): "Billing retries.",
    ("report", "show", "1"): "An open transaction.",
    ("request", "show", "2"): "kill_session",
    ("journal", "--action", "kill_session"): "it blocks checkout",
}


def row_counts(instance):
    tables = instance.query(
        "SELECT relname FROM pg_class WHERE relnamespace = 'darling'::regnamespace"
        " AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1"
    )
    counting = (f"(SELECT count(*) FROM {name}) AS {name}" for t in tables for name in t.values())
    return instance.query(f"SELECT {', '.join(counting)}")[0]


def roles(instance):
    """What sql/grants made outside the database, which no migration can change."""
    return instance.query(
        """SELECT rolname, rolconnlimit, rolcanlogin,
            ARRAY(SELECT roleid::regrole::text FROM pg_auth_members
                WHERE member = r.oid ORDER BY 1) AS member_of,
            ARRAY(SELECT p FROM unnest('{CONNECT,CREATE,TEMP}'::text[]) p
                WHERE has_database_privilege(r.oid, 'darling', p)) AS on_database
        FROM pg_roles r WHERE rolname LIKE 'darling%' ORDER BY 1"""
    )


def client_program(instance, name, *arguments):
    """pg_dump or pg_restore, on the private store."""
    where = f"--dbname=host={instance.state}/run/store port=5432 dbname=darling user=darling_owner"
    return run(postgres_program(name), where, *arguments)


@contextlib.contextmanager
def store_alone(instance):
    """Without daemons, which would add rows and expire others, and not migrated."""
    instance.ctl("store", "prepare")
    with start_darlingctl("--state", instance.state, "store", "run") as store:
        try:
            pid_file = instance.state / "store" / "postmaster.pid"
            wait_for(lambda: pid_file.exists() and "ready" in pid_file.read_text(), "the store")
            yield
        finally:
            store.send_signal(signal.SIGINT)
            store.communicate()


def pack_copies(instance):
    """Gives the store samples that are old enough to be packed."""
    with instance.connect("darling_owner", autocommit=False) as db:
        db.execute("UPDATE retention SET packed_to = '-infinity'")
        db.execute("CALL make_partitions(now() - interval '9 h', now())")
        db.execute(
            "INSERT INTO activity SELECT (jsonb_populate_record(a,"
            " jsonb_build_object('sampled_at', sampled_at - interval '8 h'))).* FROM activity a"
        )

    def is_packed():
        instance.query("SELECT pack_partition()")
        return instance.value("SELECT count(*) FROM activity_pack")

    wait_for(is_packed, "a pack")


def populate(instance, postgres):
    instance.add_server("shop", postgres)
    instance.allow_kill("shop", postgres)
    instance.set_threshold("Blocking Detected", "200ms")
    secret = instance.secret("notify", "hook", "whsec_" + base64.b64encode(WEBHOOK_KEY).decode())
    url = f"http://127.0.0.1:{WEBHOOK_PORT}/"
    instance.ctl("channel", "add", "hook", "webhook", "--url", url, "--secret", secret)
    instance.ctl("source", "add", "prometheus")
    instance.add_token("remote")
    mute = ("--metric", "Long-Running Query", "--server", "shop")
    instance.ctl("mute", "add", *mute, "--reason", 'Nächtlich: "ETL"\t\\ 夜')
    medic = Actor(instance, "shop")
    with postgres.block(table="orders"):
        claim = medic.client.claim(family="blocking")
        who = {key: claim["brief"]["who"][0][key] for key in ("session_id", "login_time")}
        assert medic.call("kill_session", claim_id=claim["claim_id"], **who)["status"] == "done"
    report = medic.client.call(
        "submit_investigation_report",
        report_format=2,
        claim_id=claim["claim_id"],
        summary="Checkout queued.",
        root_cause="An open transaction.",
        verdict="real",
        evidence=[{"statement": "The brief says so.", "basis": "inferred"}],
        note="Billing retries.",
    )
    assert report["status"] == "accepted", report
    rule = {"name": "crowded", "metric": "connections.count", "threshold": 90}
    assert instance.call("create_custom_alert_rule", **rule)["status"] == "created"
    wait_for(lambda: instance.value("SELECT count(*) FROM metric_sample"), "a minute's pass")
    # Whatever has this port when the release is opened must be left alone.
    instance.ctl("server", "pause", "shop")
    pack_copies(instance)


def save_state(state, directory):
    """Returns each path's mode and owners, which git does not keep."""
    paths = {}
    for path in sorted(state.rglob("*")):
        name = path.relative_to(state)
        if name.parts[0] in ("log", "run", "store") and str(name) != "store/postgresql.conf":
            continue
        paths[str(name)] = f"{path.stat().st_mode & 0o777:o} {path.owner()} {path.group()}"
        if path.is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, directory / name)
    return paths


def save_release(directory):
    with Postgres() as postgres, Instance(SETTINGS, fresh=True, directory=DIRECTORY) as instance:
        populate(instance, postgres)
        instance.down()
        with store_alone(instance):
            found = {"rows": row_counts(instance), "roles": roles(instance)}
            instance.ctl("backup", DIRECTORY / "backup", "--secrets")
            shutil.copytree(DIRECTORY / "backup", directory / "backup")
            lines = instance.ctl("journal", "export").stdout.splitlines(keepends=True)
            sealed = "".join(line for line in lines if json.loads(line)["seq"])
            (directory / "journal.jsonl").write_text(sealed)
            (directory / "public.key").write_text(instance.ctl("journal", "key").stdout)
        found["paths"] = save_state(instance.state, directory / "state")
    found["shown"] = list(SHOWN.items())
    (directory / FOUND).write_text(json.dumps(found, indent=1) + "\n")


def put_state(instance, saved):
    """Gives a stopped instance the release's files, and its store as it was then."""
    with store_alone(instance):
        instance.query("DROP SCHEMA darling CASCADE")
        client_program(instance, "pg_restore", "--single-transaction", saved / "backup/store.dump")
    for name, attributes in json.loads((saved / FOUND).read_text())["paths"].items():
        mode, *owners = attributes.split()
        path = instance.state / name
        if (saved / "state" / name).is_file():
            path.unlink(missing_ok=True)
            shutil.copyfile(saved / "state" / name, path)
        else:
            path.mkdir(exist_ok=True)
        path.chmod(int(mode, 8))
        if IS_ROOT:
            shutil.chown(path, *owners)


if __name__ == "__main__":
    if not IS_ROOT:
        sys.exit("run this as root, so that the saved files have their real owners")
    save_release(Path(sys.argv[1]).resolve())
