"""The journal's chain and signatures, checked with darlingctl and without it."""

import contextlib
import hashlib
import json
import re
import socket
import subprocess

import psycopg
import pytest
from harness import REPOSITORY, Instance, darlingctl, side_by_side, wait_for

APPEND = "SELECT journal_append(%s, 'test.row', 'written', reason => %s)"
SETTINGS = {"remediator.checkpoint_interval": "1s"}
RECORD = ("journal", "seal", "checkpoint", "signing_key")
ODD_TEXT = 'a "quote", a \\, a\nline, \x1b[2J, \u2028 and 日本'


@contextlib.contextmanager
def syslogd(instance):
    path = instance.directory / "log"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(path))
        path.chmod(0o666)
        listener.settimeout(30)
        yield listener
    path.unlink()


@pytest.fixture
def syslog(instance):
    with syslogd(instance) as listener:
        instance.configure({"remediator.syslog_socket": instance.directory / "log"})
        instance.kill("darling-remediator")
        yield listener


def append(instance, actor="tester", reason="why", role="darling_broker"):
    return instance.value(APPEND, [actor, reason], role=role)


def save(instance, folder):
    """What an auditor is given."""
    for name in ("key", "checkpoints", "export"):
        (folder / name).write_text(instance.ctl("journal", name).stdout)
    return folder


def verify(folder, export=None, checkpoints="checkpoints", key="key", status=0):
    path = folder / "export"
    if export is not None:
        path = folder / "altered"
        path.write_bytes(export if isinstance(export, bytes) else b"".join(export))
    files = (path, "--checkpoints", folder / checkpoints, "--key", folder / key)
    nowhere = ("--state", folder / "no-instance")
    done = darlingctl(*nowhere, "--json", "journal", "verify", *files, status=status)
    return json.loads(done.stdout) if status == 0 else done.stderr


@pytest.fixture(scope="module")
def audit(instance, tmp_path_factory):
    for number in range(4):
        instance.ctl("actions", ("on", "off")[number % 2], "--reason", f"change {number}")
        append(instance, reason=ODD_TEXT)
        instance.ctl("journal", "verify")
    return save(instance, tmp_path_factory.mktemp("audit"))


def lines_of(audit):
    return (audit / "export").read_bytes().splitlines(keepends=True)


def test_an_export_is_proven_to_its_last_row(audit):
    rows = [json.loads(line) for line in lines_of(audit)]
    proof = verify(audit)

    assert [row["seq"] for row in rows] == list(range(1, len(rows) + 1))
    assert ODD_TEXT in [row["reason"] for row in rows]
    assert proof["signed_at"] == (audit / "checkpoints").read_text().split()[-3]
    covered = proof["proven_rows"]
    assert covered >= 9 and proof["unsigned_rows"] == len(rows) - covered
    assert proof["proven_through_id"] == rows[covered - 1]["id"]


def test_acceptance_12_any_change_to_a_signed_row_fails(audit):
    lines = lines_of(audit)
    signed = verify(audit)["proven_rows"]
    for at in range(signed):
        head, line, tail = lines[:at], lines[at], lines[at + 1 :]
        edited = line.replace(b'"actor":"', b'"actor":"x')
        assert "was changed" in verify(audit, [*head, edited, *tail], status=1)
        assert re.search("removed|cut off", verify(audit, head + tail, status=1))
        assert "cut off" in verify(audit, head, status=1)
        assert "added" in verify(audit, [*head, line, line, *tail], status=1)
        if tail:
            assert "reordered" in verify(audit, [*head, tail[0], line, *tail[1:]], status=1)
    assert "was changed" in verify(audit, b"".join(lines[:signed])[:-9], status=1)


def test_a_chain_that_was_rebuilt_fails_on_the_signatures(audit):
    previous, rebuilt = b"0" * 64, []
    for line in lines_of(audit):
        forged = re.sub(rb'"prev":"\w+"', b'"prev":"%s"' % previous, line, count=1)
        rebuilt.append(forged.replace(b"change 1", b"change 9"))
        previous = hashlib.sha256(rebuilt[-1]).hexdigest().encode()

    assert "is not what was signed" in verify(audit, rebuilt, status=1)


def test_only_the_nodes_own_signature_counts(audit):
    lines = (audit / "checkpoints").read_text().splitlines()
    (audit / "backdated").write_text(re.sub(r" 20(\d\d)-", r" 19\1-", lines[-1]))
    (audit / "damaged").write_text(lines[-1][:-10])
    (audit / "none").write_text("")
    stranger = "openssl genpkey -algorithm ed25519 | openssl pkey -pubout > stranger"
    subprocess.run(stranger, shell=True, cwd=audit, check=True)

    assert "signature is not valid" in verify(audit, checkpoints="backdated", status=1)
    assert "damaged:1: the checkpoint is damaged" in verify(audit, checkpoints="damaged", status=1)
    assert "no checkpoint" in verify(audit, checkpoints="none", status=1)
    assert "not among those given" in verify(audit, key="stranger", status=1)
    assert "no public key" in verify(audit, key="export", status=1)


def test_rows_past_the_last_checkpoint_are_counted_as_unsigned(audit):
    earliest = (audit / "checkpoints").read_text().splitlines()[0]
    (audit / "earliest").write_text(earliest)
    proof = verify(audit, checkpoints="earliest")

    assert proof["proven_rows"] == int(earliest.split()[1])
    assert proof["unsigned_rows"] == len(lines_of(audit)) - proof["proven_rows"] > 0


def test_files_as_people_save_them_verify_or_name_the_cause(audit):
    export, clean = (audit / "export").read_bytes(), verify(audit)

    def windows(text):
        return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n"

    for name in ("checkpoints", "key"):
        (audit / f"{name}.txt").write_bytes(windows((audit / name).read_bytes()))

    assert verify(audit, windows(export), "checkpoints.txt", "key.txt") == clean
    assert verify(audit, export.rstrip()) == clean
    assert "UTF-16" in verify(audit, export.decode().encode("utf-16"), status=1)
    assert "byte for byte" in verify(audit, b"[\n" + export, status=1)
    assert "longer than any line" in verify(audit, b"x" * 5_000_000, status=1)


def test_the_manuals_recipe_checks_it_without_darling(audit):
    manual = (REPOSITORY / "man" / "darling-journal.5").read_text()
    recipe = manual.split(".Sh EXAMPLES")[1].split(".Bd -literal -offset indent\n")[1]
    recipe = recipe.split("\n.Ed")[0].replace("\\e", "\\")
    folder = audit / "by-hand"
    folder.mkdir()
    for name, copy in (("checkpoints", "checkpoints"), ("key", "key.pem")):
        (folder / copy).write_bytes((audit / name).read_bytes())

    def holds(export):
        (folder / "journal.jsonl").write_bytes(export)
        return subprocess.run(["sh", "-ec", recipe], cwd=folder, check=False).returncode == 0

    export = (audit / "export").read_bytes()
    assert holds(export)
    assert not holds(export.replace(b"change 1", b"change 9"))
    assert not holds(b"".join(lines_of(audit)[:3]))


def test_checkpoints_reach_syslog_and_prove_from_there(instance, syslog, tmp_path):
    row = append(instance)
    save(instance, tmp_path)
    last = (tmp_path / "checkpoints").read_text().splitlines()[-1]
    messages = []
    while not messages or not messages[-1].endswith(last):
        messages.append(syslog.recv(1024).decode())
    (tmp_path / "auth.log").write_text("".join(f"sshd: hello\nMay 1 {m}\n" for m in messages))

    assert messages[-1].startswith("<86>darling-remediator[")
    assert int(verify(tmp_path, checkpoints="auth.log")["proven_through_id"]) >= row


def test_checkpoints_go_on_after_syslogd_restarts_and_the_missed_one_is_sent(instance):
    with syslogd(instance):
        instance.configure({"remediator.syslog_socket": instance.directory / "log"})
        instance.kill("darling-remediator")
    append(instance)
    missed = instance.ctl("journal", "checkpoints").stdout.splitlines()[-1]

    with syslogd(instance) as restarted:
        instance.ctl("journal", "verify")
        assert restarted.recv(1024).decode().endswith(missed)
        append(instance)
        newest = instance.ctl("journal", "checkpoints").stdout.splitlines()[-1]
        assert restarted.recv(1024).decode().endswith(newest)


def test_acceptance_12_a_hung_writer_holds_up_nothing(instance):
    with instance.connect("darling_broker", autocommit=False) as hung:
        early = hung.execute(APPEND, ["slow", "why"]).fetchone()["journal_append"]
        instance.ctl("actions", "on", timeout=30)
        instance.ctl("actions", "off", timeout=30)
        assert int(instance.json("journal", "verify")["proven_through_id"]) > early
    instance.ctl("journal", "verify")

    ids = [row["journal_id"] for row in instance.query("SELECT * FROM seal ORDER BY seq")]
    assert ids.index(early) > ids.index(instance.journal(action="policy.switch")[-1]["id"])


def test_several_nodes_make_one_chain(instance):
    def node():
        with instance.connect("darling_remediator") as store:
            for _ in range(40):
                store.execute(APPEND, ["node", "why"])
                store.execute("SELECT seal_journal(3)")

    side_by_side(node, node, node)

    assert instance.json("journal", "verify")["proven_rows"] >= 120


def test_the_journal_is_signed_unasked(instance):
    row = append(instance)
    signed = "SELECT max(seq) >= (SELECT seq FROM seal WHERE journal_id = %s) FROM checkpoint"
    wait_for(lambda: instance.value(signed, [row]), "a checkpoint")


@pytest.mark.parametrize("role", ["admin", "broker", "collect", "remediator", "owner"])
def test_no_role_alters_the_record(instance, audit, role):
    changes = [f"{verb} {table}" for verb in ("DELETE FROM", "TRUNCATE") for table in RECORD]
    changes += ["UPDATE journal SET actor = 'x'", "UPDATE seal SET hash = ''"]
    if role not in ("owner", "remediator"):
        changes += ["SELECT seal_journal(1)", "DELETE FROM unsealed", "BEGIN; LOCK seal_lock"]
    for change in changes:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            instance.query(change, role=f"darling_{role}")


def test_list_filters_and_disarms_text(instance, audit):
    rows = instance.json("journal", "list", "--action", "test", "--by", "tester", "--limit", 2)

    assert [(row["actor"], row["action"]) for row in rows] == [("tester", "test.row")] * 2
    assert "\x1b" not in instance.ctl("journal", "--limit", 10000).stdout
    assert "no row 999999" in instance.ctl("journal", "explain", 999999, status=1).stderr


def test_an_export_is_what_the_store_renders_for_any_text_and_time(instance):
    instance.query(
        "INSERT INTO journal (at, writer, actor, action, result, server_id, target, reason, before,"
        " data_mode) SELECT timestamptz '2026-01-31 00:00Z' + n %% 7 * interval '0.25 s' + n / 500"
        " * interval '1 us', 'w', chr(n), 'test.row', 'written', nullif(n %% 3, 0), '',"
        " chr(n) || %s || chr(n), to_jsonb(chr(n)), 'full' FROM generate_series(1, 600) AS n",
        [ODD_TEXT],
    )
    exported = instance.ctl("journal", "export").stdout.split("\n")[:-1]
    rendered = instance.query(
        "SELECT journal_line(seq, lag(hash, 1, decode(repeat('00', 32), 'hex'))"
        " OVER (ORDER BY seq), j) AS line"
        " FROM seal JOIN journal j ON j.id = journal_id ORDER BY seq"
    )
    assert len(exported) > 600 and exported == [row["line"] for row in rendered][: len(exported)]
    instance.ctl("journal", "verify")


def test_a_superusers_tampering_shows_and_a_rewind_is_journaled():
    unguarded = "SET session_replication_role = replica; "
    with Instance() as darling:
        row = append(darling)
        darling.ctl("journal", "verify")
        darling.query(f"{unguarded} UPDATE journal SET reason = 'edited' WHERE id = {row}")
        assert "was changed" in darling.ctl("journal", "verify", status=1).stderr

        file = darling.state / "remediator/checkpoints/signed"
        with open(file, "a") as torn:
            torn.write("darling-checkpoint-1 9")
        darling.kill("darling-remediator")
        lost = darling.value("SELECT seq FROM seal WHERE journal_id = %s", [row])
        darling.query(
            f"{unguarded} DELETE FROM journal WHERE id >= {row};"
            f" DELETE FROM seal WHERE seq >= {lost}; DELETE FROM checkpoint WHERE seq >= {lost}"
        )
        since = darling.value("SELECT iso(clock_timestamp())")

        assert str(file) in darling.ctl("journal", "verify", status=1).stderr
        assert len(darling.journal(action="journal.rewound")) == 1
        darling.ctl("journal", "verify", "--since", since)


def test_a_rewind_in_the_middle_of_a_signing_is_journaled():
    waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'seal_lock'::regclass AND NOT granted"
    with Instance(settings=SETTINGS) as darling:
        darling.ctl("journal", "verify")
        row = append(darling)
        darling.ctl("journal", "verify")
        lost = darling.value("SELECT seq FROM seal WHERE journal_id = %s", [row])
        with darling.connect(autocommit=False) as db:
            db.execute("SET session_replication_role = replica; LOCK TABLE seal_lock")
            wait_for(lambda: darling.value(waiting), "a signing to begin", interval=0.02)
            db.execute(
                f"DELETE FROM journal WHERE id >= {row}; DELETE FROM seal WHERE seq >= {lost};"
                f" DELETE FROM checkpoint WHERE seq >= {lost}"
            )
        darling.ctl("journal", "verify", status=1)
        assert len(darling.journal(action="journal.rewound")) == 1
