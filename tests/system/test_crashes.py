"""SIGKILL a random process, again and again, under steady alerts, claims and kills.

`make crash-drill` sets CRASHES to 200.  CRASH_SEED repeats an order of kills.
"""

import collections
import contextlib
import itertools
import os
import random
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import DAEMONS, McpError, wait_for
from harness.actions import Actor, session_of

IS_DRILL = "CRASHES" in os.environ
CRASHES = int(os.environ.get("CRASHES", "20"))
SEED = int(os.environ.get("CRASH_SEED", random.randrange(10**6)))
BACK_WITHIN = 5

SETTINGS = {
    "collect.activity_interval": "200ms",
    "broker.alert_cooldown": "1s",
    "broker.lease": "5s",
    "remediator.action_timeout": "5s",
}
POSTGRES_SETTINGS = {"log_statement": "all", "log_line_prefix": ""}
KILL_IN_LOG = re.compile(
    r"pg_terminate_backend\(.*?^DETAIL:  parameters: \$1 = '(\d+)'", re.S | re.M
)


class Line:
    """An agent's connection, which it makes again when it breaks."""

    def __init__(self, instance):
        self.instance, self.client = instance, None

    def call(self, tool, **arguments):
        try:
            self.client = self.client or self.instance.mcp("medic")
            return self.client.call(tool, **arguments)
        except McpError:
            if self.client:
                self.client.close()
            self.client = None
            return {"status": "no_answer"}


class Load:
    """Each of its jobs repeats on a thread, and notes what Darling acknowledged."""

    def __init__(self, instance, postgres, medic):
        self.instance, self.postgres, self.medic = instance, postgres, medic
        self.stopping = threading.Event()
        self.numbers = itertools.count(1)
        self.ids = collections.defaultdict(set)  # by table
        self.reasons, self.answers = [], []

    def repeat(self, job, rest):
        line = Line(self.instance)
        while not self.stopping.wait(rest):
            job(line)

    def block(self, _):
        with self.postgres.block(table="orders") as chain, contextlib.suppress(TimeoutError):
            wait_for(lambda: chain.cleared() or self.stopping.is_set(), timeout=4)

    def kill(self, line, claim_id, session):
        """Tries again under one key, as an agent is told to."""
        arguments = self.medic.arguments(claim_id=claim_id, **session)
        arguments["idempotency_key"] = str(next(self.numbers))
        for _ in range(20):
            answer = line.call("kill_session", **arguments)
            self.answers.append(answer | {"key": arguments["idempotency_key"]})
            if "journal_id" in answer:
                self.ids["journal"].add(int(answer["journal_id"]))
            if answer["status"] in ("done", "refused") or answer.get("repeated"):
                return
            time.sleep(0.2)

    def kill_a_stranger(self, line):
        with self.postgres.connect("app") as victim:
            self.kill(line, self.medic.claim_id, session_of(self.postgres, victim.info.backend_pid))

    def investigate(self, line):
        # It looks again after a few, or old questions would keep it from a new alert.
        listed = line.call("list_investigation_requests", wait_seconds=1, limit=3)
        for request in listed.get("requests", []):
            self.ids["request"].add(int(request["request_id"]))
            claim = line.call("claim_investigation_request", request_id=request["request_id"])
            if claim["status"] != "claimed":
                continue
            self.ids["claim"].add(int(claim["claim_id"]))
            for who in claim["brief"].get("who", [])[: request["family"] == "blocking"]:
                self.kill(
                    line, claim["claim_id"], {k: who[k] for k in ("session_id", "login_time")}
                )
            report = line.call(
                "submit_investigation_report",
                report_format=2,
                claim_id=claim["claim_id"],
                summary="Checkout queued.",
                root_cause="An open transaction.",
                verdict="real",
                evidence=[{"statement": "The brief says so.", "basis": "inferred"}],
            )
            if report["status"] == "accepted":
                self.ids["report"].add(int(report["report_id"]))

    def administer(self, _):
        number = next(self.numbers)
        change = ("threshold", "set", "Process Down", 1000 + number, "--reason", f"drill {number}")
        if self.instance.ctl(*change, status=None).returncode == 0:
            self.reasons.append(f"drill {number}")
        question = ("--json", "request", "open", "shop", "--question", f"drill {number}")
        if (opened := self.instance.ctl(*question, status=None)).returncode == 0:
            self.ids["request"].add(int(re.search(r'"request_id": ?"(\d+)"', opened.stdout)[1]))

    @contextlib.contextmanager
    def running(self):
        jobs = {self.block: 0.1, self.kill_a_stranger: 0.1, self.investigate: 0.1}
        jobs[self.administer] = 0.5
        with ThreadPoolExecutor(len(jobs)) as pool:
            threads = [pool.submit(self.repeat, job, rest) for job, rest in jobs.items()]
            try:
                yield
            finally:
                self.stopping.set()
            for thread in threads:
                thread.result()


def crash(instance, line, program):
    """Returns the seconds until every process serves, and an agent is answered."""
    instance.kill(program, wait=False)
    began = time.monotonic()
    wait_for(lambda: all(instance.pids().values()), f"{program} to return")
    wait_for(lambda: line.call("list_servers")["status"] == "ok", "an agent to be served")
    return time.monotonic() - began


@pytest.fixture(scope="module")
def drill(instance, postgres, shop):
    instance.set_threshold("Blocking Detected", "200ms")
    instance.allow_kill(shop, postgres)
    medic = Actor(instance, shop)
    instance.query("UPDATE claim SET expires_at = now() + interval '1 hour'")
    instance.query("UPDATE route SET per_hour = 100000, per_day = 100000")
    load, line, chance = Load(instance, postgres, medic), Line(instance), random.Random(SEED)
    programs = list(itertools.islice(itertools.cycle((*DAEMONS, "postgres")), CRASHES))
    chance.shuffle(programs)
    load.outages = []
    with load.running():
        for program in programs:
            time.sleep(chance.uniform(0, 0.5))
            load.outages.append(crash(instance, line, program))
        # All four jobs still get their work done.
        alerted = "SELECT count(*) FROM server_action WHERE claim_id <> %s AND status = 'done'"
        cleared = instance.value(alerted, [medic.claim_id])
        wait_for(lambda: instance.value(alerted, [medic.claim_id]) > cleared, "a kill on an alert")
    return load


pytestmark = pytest.mark.timeout(180 + 5 * CRASHES)


def test_service_comes_back(drill, record_property):
    usual, worst = statistics.median(drill.outages), max(drill.outages)
    counts = ", ".join(f"{len(ids)} of {table}" for table, ids in sorted(drill.ids.items()))
    statuses = dict(collections.Counter(answer["status"] for answer in drill.answers))
    record_property(
        "shown",
        f"{CRASHES} crashes (seed {SEED}): back in {usual:.1f} s, at worst {worst:.1f} s\n"
        f"acknowledged: {len(drill.reasons)} changes; rows: {counts}\nkills: {statuses}",
    )
    # Beside other tests, the worst time measures the machine.
    assert (worst if IS_DRILL else usual) < BACK_WITHIN


@pytest.mark.parametrize("table", ["request", "claim", "report", "journal"])
def test_no_acknowledged_row_is_lost(drill, instance, table):
    kept = {row["id"] for row in instance.query(f"SELECT id FROM {table}")}
    assert drill.ids[table] and drill.ids[table] <= kept


def test_no_acknowledged_change_is_lost(drill, instance):
    journaled = [row["reason"] for row in instance.journal(action="update_alert_settings")]
    assert drill.reasons and set(drill.reasons) <= set(journaled)
    last = int(journaled[-1].removeprefix("drill "))
    assert str(1000 + last) in instance.ctl("--json", "threshold", "list").stdout


def test_no_action_runs_twice_or_without_its_row(drill, instance, postgres):
    sent = collections.Counter(KILL_IN_LOG.findall(postgres.log()))
    started = instance.journal(action="kill_session", result="started")
    allowed = collections.Counter(row["detail"]["target"]["session_id"] for row in started)
    assert sent and sent <= allowed

    actions = {row["idempotency_key"]: row for row in instance.query("SELECT * FROM server_action")}
    assert len(actions) == len(started)
    for answer in drill.answers:
        if answer["status"] == "done":
            action = actions[answer["key"]]
            assert (action["status"], action["id"]) == ("done", int(answer["journal_id"]))
            assert sent[action["target"]["session_id"]] >= 1


def test_every_action_is_closed_and_the_chain_verifies(drill, instance):
    still_open = "SELECT count(*) FROM server_action WHERE ended_at IS NULL"
    wait_for(lambda: instance.value(still_open) == 0, "unknown results to be settled")
    wait_for(lambda: instance.value("SELECT count(*) FROM unsealed") == 0, "the last seal")
    instance.ctl("journal", "verify")
    assert instance.journal(action="journal.rewound") == []
