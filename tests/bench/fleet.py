"""50, 500 and 2,000 servers, sampled every 5 s; then incidents while a twentieth hang.

SERVERS in the environment sets the last size.  Where the machine lacks the memory for that many
servers' backends, each cluster is behind PgBouncer.
"""

import contextlib
import math
import os
import random
import socket
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import Postgres, wait_for
from harness.bench import (
    MIB,
    cpu_seconds,
    daemons_of,
    family_cpu_seconds,
    family_of,
    heading,
    installed,
    note,
    p99,
    profiled,
    pss_mib,
    register,
    report,
    timed,
)
from harness.pooler import Pooler

SERVERS = int(os.environ.get("SERVERS", 2000))
# The two backends that serve Darling take most of this, and here all are on one machine.
SERVER_BYTES, POOLED_SERVER_BYTES = 20 * MIB, 10 * MIB
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
IS_POOLED = SERVERS * SERVER_BYTES > MEMORY
# New servers cost their clusters most, and on this machine those must not all start at once.
SECONDS_A_CLUSTER = 10
# Darling's own connections make its servers depart, until the screen takes them for usual.
SETTLING = 150
DATABASES, COPIES = 20, 5
INTERVAL, WINDOW, THRESHOLD = 5, 60, 2
INCIDENTS, WAITERS = 20, 6
TARGETS = {
    "CPU": [("all daemons", 500, 0.2), ("daemons and store", 2000, 1)],
    "Memory": [("all daemons", 500, 256), ("daemons and store", 2000, 1024)],
}
STATEMENTS = ";".join(f"SELECT {', '.join('1' * n)}" for n in range(1, 21))
MISSED = """
SELECT count(*) FILTER (WHERE sampled_at - before > %(most)s * interval '1 s') AS late,
    count(*) AS samples
FROM (SELECT sampled_at, lag(sampled_at) OVER (PARTITION BY server_id ORDER BY sampled_at) AS before
    FROM activity) a
WHERE sampled_at BETWEEN %(since)s AND %(since)s + %(window)s * interval '1 s'"""

OVERDUE = """
SELECT collector, count(*) FROM collection
WHERE now() - last_attempt > 1.5 * interval_ms * interval '1 ms' AND collector <> 'activity'
GROUP BY 1 ORDER BY 1"""

# The collectors of the optional scripts have nothing to read here.
GAPS = """
SELECT count(*) FROM gap WHERE coalesce(ended_at > %s, true)
    AND NOT (cause = 'not_supported' AND collector IN ('error_log', 'host', 'volumes', 'plans'))"""


def start_cluster(stack):
    """Each database has one session at work, and runs 20 statements now and then."""
    connections = 120 if IS_POOLED else 450
    cluster = stack.enter_context(Postgres(max_connections=connections, autovacuum="off"))
    cluster.query("ALTER ROLE darling_monitor CONNECTION LIMIT -1")
    sessions, done = [], threading.Event()
    for n in range(DATABASES):
        cluster.query(f"CREATE DATABASE d{n} OWNER app STRATEGY file_copy")
        cluster.query("CREATE EXTENSION pg_stat_statements", database=f"d{n}")
        cluster.connect("app", f"d{n}").pgconn.send_query(b"SELECT pg_sleep(3600)")
        sessions.append(cluster.connect("app", f"d{n}"))

    def work():
        while not done.wait(20):
            for session in sessions:
                session.execute(STATEMENTS)

    threading.Thread(target=work, daemon=True).start()
    stack.callback(done.set)
    cluster.pooler = stack.enter_context(start_pooler(cluster)) if IS_POOLED else None
    return cluster


def start_pooler(cluster):
    """Darling's own part is as without one: each connection has TLS and SCRAM."""
    return Pooler(
        cluster,
        name="*",
        own_logins=True,
        max_client_conn=500,
        client_tls_sslmode="require",
        client_tls_cert_file=cluster.certificate,
        client_tls_key_file=cluster.settings["ssl_key_file"],
    )


def url_of(cluster, database):
    url = cluster.url(database=database).partition("&")[0]
    return url.replace(f":{cluster.port}/", f":{(cluster.pooler or cluster).port}/")


def add_servers(darling, clusters, places):
    """Each place in a cluster names a database, and five share one."""
    for cluster in clusters:
        databases = {n: f"d{n // COPIES}" for n in places}
        rows = [(f"c{cluster.port}-{n}", url_of(cluster, d), d) for n, d in databases.items()]
        register(darling, cluster, rows)
        time.sleep(SECONDS_A_CLUSTER if IS_POOLED and len(clusters) > 5 else 0)
    count = darling.value("SELECT count(*) FROM server")
    counted = "SELECT count(*) FROM collection WHERE collector = 'temp_files'"
    wait_for(lambda: darling.value(counted) == count, "every server's first minute", 300, 0.5)
    return count


def measure(darling, clusters, count):
    """Returns the daemons' cores and MiB."""
    daemons, store = daemons_of(darling), darling.pids()["postgres"]

    def cpu():
        return {name: cpu_seconds(*pids) for name, pids in daemons.items()} | {
            "store": family_cpu_seconds(store),
            "clusters": sum(family_cpu_seconds(cluster.pid) for cluster in clusters)
            + cpu_seconds(*(cluster.pooler.pid for cluster in clusters if cluster.pooler)),
        }

    heading(f"{count} servers{' behind PgBouncer' * IS_POOLED}, for {WINDOW} s")
    with profiled(darling):
        since, began, before = darling.value("SELECT now()"), time.monotonic(), cpu()
        time.sleep(WINDOW)
        elapsed = time.monotonic() - began
        cores = {name: (spent - before[name]) / elapsed for name, spent in cpu().items()}
    memory = {name: pss_mib(*pids) for name, pids in daemons.items()}
    memory["store"] = pss_mib(*family_of(store))
    [passes] = darling.query(MISSED, {"since": since, "window": WINDOW, "most": 1.5 * INTERVAL})
    gaps = darling.value(GAPS, [since])
    is_whole = passes["samples"] >= count * (WINDOW // INTERVAL - 1)
    figure = f"{passes['late']} of {passes['samples']} samples, and {gaps} gaps"
    report("Missed passes", figure, "none", is_whole and passes["late"] + gaps == 0)
    overdue = ", ".join(f"{row['count']} {row['collector']}" for row in darling.query(OVERDUE))
    report("Slower collectors overdue", overdue or "none", "none", not overdue)
    note("The monitored clusters", f"{cores['clusters']:.3g} of a core")
    own = [sum(parts[name] for name in daemons) for parts in (cores, memory)]
    for what, parts, total, unit in (
        ("CPU", cores, own[0], "of a core"),
        ("Memory", memory, own[1], "MiB"),
    ):
        note(
            f"{what} of the collector and the store",
            f"{parts['darling-collect']:.3g} and {parts['store']:.3g} {unit}",
        )
        for name, size, most in TARGETS[what]:
            figure = total + parts["store"] * ("store" in name)
            if size == count:
                report(f"{what} of {name}", f"{figure:.3g} {unit}", most, figure <= most)
    return own


def claim_all(agent, onset_of, seconds):
    """For each request, the time from the harm's onset to its brief."""
    seen, claims, deadline = set(), [], time.monotonic() + seconds

    def claim(request_id):
        brief = agent.call("claim_investigation_request", request_id=request_id)["brief"]
        return time.time() - onset_of(brief)

    with ThreadPoolExecutor(2 * COPIES) as pool:
        while len(seen) < INCIDENTS * COPIES and time.monotonic() < deadline:
            listed = agent.call("list_investigation_requests", wait_seconds=5).get("requests", [])
            new = {request["request_id"] for request in listed} - seen
            claims += [pool.submit(claim, request_id) for request_id in new]
            seen |= new
            time.sleep(0 if new else 0.02)
    # One that never opened has missed any target.
    return [done.result() for done in claims] + [math.inf] * (INCIDENTS * COPIES - len(claims))


def places(clusters, first):
    """A cluster and a database for each incident."""
    return [
        (clusters[n % len(clusters)], f"d{first + n // len(clusters)}") for n in range(INCIDENTS)
    ]


def block(cluster, database, crossed):
    time.sleep(random.uniform(0, 6 * INTERVAL))
    chain = cluster.block(database=database, table="orders")
    began = cluster.value(
        "SELECT waitstart FROM pg_locks WHERE NOT granted AND pid = %s", chain.waiter_pids
    )
    crossed[str(chain.pid)] = began.timestamp() + THRESHOLD
    return chain


def brief_latency(darling, clusters, agent):
    darling.set_threshold("Blocking Detected", THRESHOLD)
    crossed = {}
    with ThreadPoolExecutor(INCIDENTS) as pool, profiled(darling):
        chains = [pool.submit(block, *place, crossed) for place in places(clusters, 0)]
        taken = claim_all(agent, lambda brief: crossed[brief["who"][0]["session_id"]], 150)
    for chain in chains:
        chain.result().close()
    figure = f"p99 {p99(taken):.2f} s, median {statistics.median(taken):.2f} s"
    most = INTERVAL + 1
    report("Threshold crossed to brief in hand", figure, f"{most} s", p99(taken) <= most)


def departures(darling, clusters, agent):
    """A new program's sessions pile up.  No threshold fires, so each needs the analysis."""
    reader, name = darling.agent("reader", "--rate", 0), f"c{clusters[0].port}-{10 * COPIES}"
    reads = []
    sessions = [
        cluster.connect("app", database, application_name="exporter")
        for cluster, database in places(clusters, 5)
        for _ in range(WAITERS)
    ]

    def read():
        assert reader.call("get_active_queries", server_name=name)["rows"]

    def onset_of(brief):
        assert "exporter" in brief["headline"], brief["headline"]
        return began

    began = time.time()
    for session in sessions:
        session.pgconn.send_query(b"SELECT 1, pg_sleep(600)")
    with ThreadPoolExecutor(1) as pool, profiled(darling):
        briefs = pool.submit(claim_all, agent, onset_of, 180)
        while not briefs.done():
            reads.append(timed(read))
            time.sleep(0.05)
    taken = briefs.result()
    figure = f"at worst {max(taken):.0f} s, median {statistics.median(taken):.0f} s"
    figure += f"; {taken.count(math.inf)} opened no request"
    report("Onset to brief in hand", figure, "90 s", max(taken) <= 90)
    report("Reads meanwhile, p99", f"{p99(reads):.1f} ms", "50 ms", p99(reads) <= 50)


def hang(darling, port):
    """Those of each cluster's last database."""
    rows = darling.query(
        "UPDATE server SET url = %s WHERE databases = %s RETURNING id",
        [f"postgresql://x@127.0.0.1:{port}/x", [f"d{DATABASES - 1}"]],
    )
    hung = "SELECT count(DISTINCT server_id) FROM gap WHERE cause = 'timeout'"
    wait_for(lambda: darling.value(hung) >= len(rows), "the hung servers to time out", 60, 0.5)
    return len(rows)


def main():
    if SERVERS * POOLED_SERVER_BYTES > MEMORY:
        raise SystemExit(f"{SERVERS} servers do not fit in this machine's memory; set SERVERS")
    with contextlib.ExitStack() as stack:
        clusters = [start_cluster(stack) for _ in range(SERVERS // (DATABASES * COPIES))]
        darling = stack.enter_context(installed({"collect.activity_interval": f"{INTERVAL}s"}))
        few, every, first = range(2 * COPIES), range(DATABASES * COPIES), clusters[:5]
        small = measure(darling, first, add_servers(darling, first, few))
        count = add_servers(darling, first, every[few.stop :])
        large = measure(darling, first, count)
        if len(clusters) > len(first):
            count = add_servers(darling, clusters[len(first) :], every)
            time.sleep(SETTLING)
            large = measure(darling, clusters, count)
        for what, at_few, at_many in zip(("CPU", "Memory"), small, large, strict=True):
            ratio = at_many / count / (at_few / 50)
            report(f"{what} a server, against that at 50", f"{ratio:.2f}", 1.3, ratio <= 1.3)

        mute = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
        hung = hang(darling, mute.getsockname()[1])
        darling.add_route(
            "blocking", 1, "--family", "blocking", "--per-hour", 999, "--per-day", 999
        )
        agent = darling.agent("agent", "--rate", 0)
        heading(f"{INCIDENTS * COPIES} requests, with {hung} of the {count} servers hung")
        brief_latency(darling, clusters, agent)
        heading(f"{INCIDENTS * COPIES} of them depart from their baselines at once")
        departures(darling, clusters, agent)


if __name__ == "__main__":
    main()
