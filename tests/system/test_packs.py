"""Old samples are packed, and every read of them answers as it did before."""

import json
from datetime import timedelta

import pytest
from harness import wait_for
from harness.history import add_detail

SETTINGS = {"collect.upkeep_interval": "1s"}
SAMPLES = "SELECT * FROM samples_between(%(id)s, '-infinity', 'infinity') ORDER BY sampled_at"
PLAIN = "SELECT count(*) FROM activity WHERE server_id = %(id)s"
ROOM = "SELECT sum(pg_total_relation_size(relid)) FROM pg_partition_tree(%s)"
# By the second of their hour: empty, with details, blocked, and crowded.
ODD = {
    (0, 7, 299, 300): "sessions = '{}', tasks = '{}', ages = '{}', server_clock = NULL",
    (8, 301): 'details = array_fill(NULL::jsonb, \'{9}\') || \'{"extra": {"gid": "x"}}\'::jsonb',
    (9, 900): "blocked = 1",
    (901,): "sessions = array_fill(sessions[1], '{201}'), tasks = array_fill(tasks[1], '{201}'),"
    " ages = array_fill(ages[1], '{201}')",
}


def add_server(instance, name, hours_ago):
    """With two hours of samples, which span two partitions."""
    middle = instance.value(
        "SELECT date_bin('6 h', now() - %s * interval '1 h', 'epoch')", [hours_ago]
    )
    window = {"since": middle - timedelta(hours=1), "until": middle + timedelta(hours=1)}
    window["id"] = instance.value(
        "INSERT INTO server (name, engine, url, paused)"
        " VALUES (%s, 'postgresql', 'postgresql://x@localhost/x', true) RETURNING id",
        [name],
    )
    instance.query("UPDATE retention SET packed_to = 'infinity'")
    with instance.connect() as db:
        add_detail(db, window["id"], window["since"], window["until"])
    for seconds, change in ODD.items():
        instance.query(
            f"UPDATE activity SET {change} WHERE server_id = %(id)s"
            " AND extract(epoch FROM sampled_at)::bigint %% 3600 = ANY (%(seconds)s)",
            window | {"seconds": list(seconds)},
        )
    instance.query(
        "INSERT INTO collection (server_id, collector, interval_ms, last_attempt, last_success,"
        " first_success) VALUES (%(id)s, 'activity', 1000, %(until)s, %(until)s, %(since)s)"
        " ON CONFLICT (server_id, collector) DO UPDATE SET first_success = %(since)s",
        window,
    )
    return window


def pack(instance, window):
    instance.query("UPDATE retention SET packed_to = '-infinity'")
    packed = "SELECT packed_to >= %(until)s FROM retention"
    wait_for(lambda: instance.value(packed, window), "the packing")


def samples(instance, window):
    """A sample without details is the same as one whose details are all NULL."""
    return [
        row | {"details": row["details"] if any(row["details"] or ()) else None}
        for row in instance.query(SAMPLES, window)
    ]


def answers(instance, window):
    found = []
    for second in 0, 7, 8, 10, 299, 300.5, 301, 900, 901, 902, 3599.5, 3600, 7201:
        as_of = (window["since"] + timedelta(seconds=second)).isoformat()
        for tool in "get_active_queries", "get_wait_stats":
            answer = instance.json("call", tool, json.dumps({"server_name": "old", "as_of": as_of}))
            found.append({key: answer.get(key) for key in ("status", "rows", "sampled_at")})
    return found


@pytest.fixture(scope="module")
def window(instance):
    return add_server(instance, "old", 8)


def test_packing_changes_no_sample_and_no_answer(instance, window):
    before, answered = samples(instance, window), answers(instance, window)
    room = instance.value(ROOM, ["activity"])
    assert len(before) == instance.value(PLAIN, window) == 7200
    assert sum(len(answer["rows"] or ()) == 10 for answer in answered) == 7
    pack(instance, window)
    assert instance.value(PLAIN, window) == 6
    assert samples(instance, window) == before
    assert answers(instance, window) == answered
    assert instance.value(ROOM, ["activity"]) < room / 4


def test_a_late_sample_joins_those_that_are_packed(instance, window):
    late = window | {"at": window["since"] + timedelta(seconds=20.5)}
    instance.query(
        "INSERT INTO activity VALUES (%(id)s, %(at)s, NULL, 1, 0, '{}', '{}', '{}')",
        late,
        role="darling_collect",
    )
    before = samples(instance, window)
    assert instance.value("SELECT activity_at(%(id)s, %(at)s + '0.4 s')", late) == late["at"]
    pack(instance, window)
    assert samples(instance, window) == before
    assert len(before) == 7201


def test_packing_gives_way_to_a_reader_and_leaves_recent_samples(instance):
    window = add_server(instance, "older", 20)
    instance.query(
        "INSERT INTO activity VALUES (%(id)s, now() - interval '55 min', NULL, 1, 0,"
        " '{}', '{}', '{}')",
        window,
    )
    with instance.connect(autocommit=False) as reader:
        reader.execute("SELECT count(*) FROM activity")
        instance.query("UPDATE retention SET packed_to = '-infinity'")
        assert instance.value("SELECT pack_partition()") is False
        assert instance.value(PLAIN, window) == 7201
    pack(instance, window)
    wait_for(lambda: not instance.value("SELECT pack_partition()"), "the last partition")
    assert instance.value(PLAIN, window) == 7
