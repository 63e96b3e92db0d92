"""The journal credits the right row and person, and a restore revives no right."""

import hashlib
import json
import shlex

import pytest
from harness import Instance, wait_for
from harness.actions import Actor
from harness.base import IS_ROOT
from harness.instance import darlingctl
from harness.slack import Slack

ALICE = {"SUDO_USER": "alice"}
READING_VERBS = {"list", "show", "test", "backtest", "templates", "results", "scores", "shadows"}
READING_VERBS |= {"check", "example", "export", "outbox", "probe", "url"}
READING_GROUPS = {"analyze", "doctor", "journal", "mcp", "show", "status", "top"}
# These run processes, and change no setting.
PROCESSES = {"up", "down", "restart", "migrate", "store prepare", "store run"}
# These need a report, or a certificate of their own.  The other tests here cover restore.
ELSEWHERE = {"restore", "server pin", "practice open", "feedback add", "feedback remove"}

# Each line must change something.  {table} is the newest id in that table.
CHANGES = """
secret set monitor spare
secret allow env:DARLING_MONITOR_X db.invalid
secret deny env:DARLING_MONITOR_X db.invalid
secret remove monitor spare
server add spare postgresql://x@127.0.0.1:{port}/spare --no-probe
server pause spare
server resume spare
server set spare tags web
server remediation spare --login fixer --password env:DARLING_REMEDIATE_X --no-probe
server arm spare kill_session
server disarm spare kill_session
server remove spare
actions off
actions on
channel add log syslog
channel set log --facility local3
channel pin
route add spare --level 1 --family blocking
route set spare --level 2
route remove spare
channel remove log
agent add spare --token
agent set spare --level 2
agent remove spare
source add spare
secret set notify bot
source add posts --slack C01 --secret file:{state}/notify/secrets/bot --match down --server shop \
  --url {slack}
source set posts --every 1m
source remove posts
report import {directory}/cases.jsonl
report remove {imported_case}
source remove spare
threshold set 'Blocking Detected' 31s
undo {journal}
call update_alert_settings '{{"metric_name": "Blocking Detected", "threshold": 32}}'
config apply {directory}/fleet.conf
mute add --server shop --metric 'Blocking Detected'
mute set {mute} --watch 5
mute disable {mute}
mute enable {mute}
mute remove {mute}
mute finding 9f2c41d07be35a68 --server shop
rule add Busy --metric connections.count --threshold 5000 --shadow
rule set {custom_rule} --threshold 6000
rule promote {custom_rule}
rule remove {custom_rule}
view add load --panel sessions.active
view set load --panel wait.seconds
view remove load
maintenance start --server shop --for 1h --reason upgrade
maintenance end {maintenance}
maintenance start --server shop --at 1h --for 1h --reason upgrade
maintenance cancel {maintenance}
note add 'The import blocks.' --server shop
note approve {note}
note remove {note}
profile set --server shop --read-window 'Mon-Fri 18:00-06:00'
profile remove --server shop
request open shop --question Why?
request close {request}
alert raise shop 'Checkout Slow' --family queries --summary slow
alert dismiss {alert}
backup {directory}/backup
"""


@pytest.fixture(scope="module")
def medic(instance, postgres):
    instance.add_server("shop", postgres)
    instance.allow_kill("shop", postgres)
    return Actor(instance, "shop")


@pytest.fixture
def slack():
    with Slack("C01") as api:
        yield api


def test_the_walk_has_every_command_that_changes_anything():
    listed = darlingctl("help", "all").stdout.splitlines()
    commands = {line[2:25].strip() for line in listed if line[:2] == "  " and line[2:3].isalpha()}
    changing = {
        command
        for command in commands - PROCESSES - ELSEWHERE
        if command.split()[0] not in READING_GROUPS and command.split()[-1] not in READING_VERBS
    }
    assert len(changing) > 40
    assert {command for command in changing if f"\n{command}" not in CHANGES} == set()


def test_every_change_leaves_a_row_with_the_persons_name(medic, instance, postgres, slack):
    class Values(dict):
        def __missing__(self, table):
            changes = "WHERE actor LIKE 'alice%'" if table == "journal" else ""
            return instance.value(f"SELECT max(id) FROM {table} {changes}")

    (instance.directory / "fleet.conf").write_text("[threshold Blocking Detected]\nvalue = 33s\n")
    case = '{"occurred_at": "2024-02-01", "summary": "Invoices were slow."}\n'
    (instance.directory / "cases.jsonl").write_text(case)
    values = Values(directory=instance.directory, state=instance.state, port=postgres.port)
    values["slack"] = slack.url
    unnamed = []
    for line in CHANGES.strip().splitlines():
        # Without root the agent's user is ours, and `call` then calls as the agent.
        if line.startswith("call ") and not IS_ROOT:
            continue
        last = instance.value("SELECT max(id) FROM journal")
        instance.ctl(*shlex.split(line.format_map(values)), input="hunter2", env=ALICE)
        actors = [row["actor"] for row in instance.journal() if row["id"] > last]
        if not any(actor.startswith("alice (as ") for actor in actors):
            unnamed.append((line, actors))

    assert unnamed == []
    assert instance.journal(actor="administrator") == []
    assert "hunter2" not in instance.ctl("journal", "export").stdout


def test_explain_credits_the_change_that_granted_the_level(medic, instance, victim):
    instance.ctl("route", "set", "act", "--level", 1)
    instance.ctl("route", "set", "act", "--level", 3, "--reason", "granted", env=ALICE)
    instance.ctl("channel", "add", "later", "syslog")
    instance.ctl("route", "set", "act", "--channel", "later", "--reason", "only a channel")
    instance.ctl("agent", "set", "medic", "--rate", 5000, "--reason", "only a rate")
    route = instance.journal(action="policy.route")[-1]["detail"]
    instance.query(
        "SELECT journal_append('mallory', 'policy.route', 'added', detail => %s)",
        [json.dumps(route)],
        role="darling_broker",
    )
    instance.ctl("route", "set", "act", "--channel", "")
    answer = medic.call("kill_session", **victim)

    explained = instance.json("journal", "explain", answer["journal_id"])
    granted = {row["condition"]: row for row in explained["granted_by"]}
    assert (granted["route"]["actor"][:5], granted["route"]["reason"]) == ("alice", "granted")
    added = instance.journal(action="policy.identity", target="medic", result="added")
    assert granted["identity"]["id"] == str(added[0]["id"])


def rights(darling):
    """With tokens as their hashes."""
    return {
        "agents": darling.query(
            "SELECT name, level, data_mode::text, token_hash FROM identity"
            " WHERE kind <> 'administrator' AND coalesce(expires_at > now(), true) ORDER BY 1"
        ),
        "sources": darling.query("SELECT name FROM source"),
        "armed": darling.query("SELECT action FROM armed WHERE expires_at IS NULL"),
        "routes": darling.query("SELECT level FROM route"),
        "switch": darling.value("SELECT enabled FROM switch"),
    }


def restore(darling, backup, **options):
    darling.down()
    said = darling.ctl("restore", backup, "--replace", **options)
    darling.up()
    return said


def test_a_restore_revives_no_right_and_verify_names_it(postgres, tmp_path):
    with Instance() as darling:
        darling.add_server("shop", postgres, "--no-probe")
        darling.allow_kill("shop", postgres)
        darling.ctl("server", "arm", "shop", "cancel_query")
        darling.add_route("act", 3)
        names = ("kept", "lowered", "removed", "rotated")
        tokens = {name: darling.add_token(name, level=3) for name in names}
        darling.add_agent("replaced")
        darling.ctl("source", "add", "monitor")
        darling.ctl("backup", tmp_path / "old")
        darling.add_token("brief")
        darling.ctl("backup", tmp_path / "newer")
        for line in (
            "agent remove removed",
            "agent remove brief",
            "agent remove replaced",
            "agent add replaced --token",
            "agent set rotated --token",
            "agent set lowered --level 1 --detail metadataOnly --server shop",
            "source remove monitor",
            "server disarm shop kill_session",
            "server arm shop cancel_query --for 1s",
            "route set act --level 1",
        ):
            darling.ctl(*line.split())
        (tmp_path / "sent").write_text(darling.ctl("journal", "checkpoints").stdout)
        wanted = {"sources": [], "armed": [], "routes": [{"level": 1}], "switch": False}
        wanted["agents"] = [
            {"name": name, "level": level, "data_mode": mode}
            | {"token_hash": hashlib.sha256(tokens[name].encode()).digest()}
            for name, level, mode in (("kept", 3, "full"), ("lowered", 1, "metadataOnly"))
        ]

        restore(darling, tmp_path / "old", env=ALICE)
        assert rights(darling) == wanted
        assert [agent["sees"] for agent in darling.json("agent", "list")] == [
            "every server",
            "shop",
        ]
        [row] = darling.json("journal", "verify")["restores"]
        assert row["actor"].startswith("alice")
        assert "restored the store at" in darling.ctl("journal", "verify").stdout
        against_log = ("journal", "verify", "--checkpoints", tmp_path / "sent")
        assert f"restored the store at {row['at']}" in darling.ctl(*against_log, status=1).stderr
        darling.ctl(*against_log, "--since", row["at"])

        # The store that this replaces never knew the agent "brief".
        restore(darling, tmp_path / "newer")
        assert rights(darling) == wanted

        darling.down()
        darling.ctl("secret", "set", "notify", "while-down", input="x", env=ALICE)
        (darling.state / "store" / "global" / "pg_control").write_bytes(b"damaged")
        assert "every agent has expired" in restore(darling, tmp_path / "old").stderr
        assert rights(darling) == wanted | {"agents": []}
        wait_for(lambda: darling.journal(action="secret.set")[-1]["actor"].startswith("alice"))
