"""darlingctl up, down, status and migrate, and what they do with a bad set-up."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, DAEMONS, IS_ROOT, REPOSITORY, Instance, Postgres, darlingctl, wait_for
from harness.base import Scratch, is_alive
from harness.instance import start_darlingctl

ENVIRONMENT = {
    "DARLING_MONITOR_X": "for-the-collector",
    "DARLING_REMEDIATE_X": "for-the-remediator",
    "OTHER_SECRET": "for-nobody",
}
SETTINGS = {"log_size": "4kB", "administrators": "daemon"}


@pytest.fixture
def scratch():
    with contextlib.closing(Scratch()) as directory:
        yield directory.path


def refusal(state, *arguments, **options):
    return darlingctl("--state", state, *arguments, status=1, **options).stderr


def children_of(pid):
    found = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True)
    return [int(child) for child in found.stdout.split()]


def test_first_run_in_the_foreground_beside_another_instance(instance, scratch):
    state = scratch / "a b'c" / "new"
    with start_darlingctl("up", env={"DARLING_STATE": str(state)}, umask=0o077) as up:
        try:
            assert up.stdout.readline() == f"Darling is up in {state}.\n", up.stderr.read()
            status = json.loads(darlingctl("--state", state, "--json", "status").stdout)
            doctor = darlingctl("--state", state, "doctor").stdout
        finally:
            up.send_signal(signal.SIGINT)
            said = up.communicate()[1]
    assert up.returncode == 0
    assert ("one user runs everything" in said) != IS_ROOT
    assert "fsync" not in doctor
    assert "#store_timeout = 10s\n" in (state / "darling.conf").read_text()
    assert [row["name"] for row in status["processes"]] == [*DAEMONS, "postgres"]
    assert len({row["user"] for row in status["processes"]}) == (6 if IS_ROOT else 1)
    assert not any(is_alive(row["pid"]) for row in status["processes"])
    assert all(instance.pids().values())
    assert "is not running" in refusal(state, "status")
    assert "is not running" in darlingctl("--state", state, "down").stdout


def test_second_up_names_the_first_and_disturbs_nothing(instance):
    before = instance.pids()
    supervisor = instance.json("status")["supervisor_pid"]
    for options in ([], ["--detach"]):
        said = refusal(instance.state, "up", *options)
        assert f"(pid {supervisor})" in said and "darlingctl down" in said
    assert instance.pids() == before


@pytest.mark.parametrize("program", [*DAEMONS, "postgres"])
def test_killed_process_comes_back(instance, program):
    for _ in range(2):
        instance.kill(program)
    assert f"{program} was killed by SIGKILL" in instance.log("darlingctl")
    assert all(instance.pids().values())


def test_store_comes_back_though_a_backend_was_busy(instance):
    with instance.connect() as db:
        backend = db.info.backend_pid
        db.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")
        active = "SELECT state = 'active' FROM pg_stat_activity WHERE pid = %s"
        wait_for(lambda: instance.value(active, [backend]))
        instance.kill("postgres")
        db.close()
    assert not is_alive(backend)


def test_lock_files_that_a_power_cut_left_are_removed(instance):
    locks = [
        instance.state / "store/postmaster.pid",
        instance.state / "run/store/.s.PGSQL.5432.lock",
    ]
    whole = locks[0].read_text()
    owner = locks[0].stat().st_uid
    # A process of the store's own user, which PostgreSQL would take for a server.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as heir:
        reused = f"{heir.pid}\n" + whole.partition("\n")[2]
        for texts in (("", "\0" * 90), (reused, "")):
            instance.down()
            for lock, text in zip(locks, texts, strict=True):
                lock.write_text(text)
                os.chown(lock, owner, -1)
                if text == reused:
                    os.utime(lock, (1, 1))  # before this boot
            assert instance.up().stderr.count("which an unclean stop left") == 2
            assert instance.value("SELECT 1") == 1

    # A second server finds the lock of a running one, whatever its date.
    os.utime(locks[0], (1, 1))
    assert "already exists" in instance.ctl("store", "run", status=1).stderr


def test_a_store_killed_with_an_empty_lock_file_starts_again(instance):
    killed = instance.pids()["postgres"]
    (instance.state / "store/postmaster.pid").write_text("")
    instance.kill("postgres")
    assert instance.pids()["postgres"] != killed
    assert instance.value("SELECT 1") == 1


def test_daemon_returns_once_its_settings_are_mended(instance):
    pid = instance.pids()["darling-notify"]
    (instance.state / "darling.conf").write_text("nonsense\n")
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: "darling.conf:1" in instance.log("darling-notify"))
    instance.configure({})
    wait_for(lambda: instance.pids()["darling-notify"] not in (None, pid))
    instance.expect_death("darling-notify", 1 + instance.log("darlingctl").count("notify exited"))


def test_long_log_is_set_aside(instance):
    log = instance.state / "log" / "darling-mcpd.log"
    with open(log, "a") as lines:
        lines.write("an old line\n" * 1000)
    instance.kill("darling-notify")
    assert log.with_suffix(".log.1").read_text().count("an old line") == 1000
    assert "an old line" not in log.read_text()


@pytest.mark.root
def test_each_process_gets_only_its_own_variables(instance):
    for program, pid in instance.pids().items():
        environment = Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace")
        own = {"darling-collect": "DARLING_MONITOR_X", "darling-remediator": "DARLING_REMEDIATE_X"}
        held = {name for name, value in ENVIRONMENT.items() if value in environment}
        assert held <= {own.get(program)}
        assert held or program != "darling-collect"


@pytest.mark.root
def test_only_administrators_change_policy(instance):
    assert "not an administrator" in refusal(instance.state, "actions", "on", user="nobody")
    assert "belongs to root" in refusal(instance.state, "down", user="daemon")
    instance.ctl("actions", "on", user="daemon")
    assert instance.journal(action="policy.switch")[-1]["actor"] == "daemon"


@pytest.mark.root
@pytest.mark.parametrize(
    ("user", "role"),
    [
        ("darling-broker", "darling_admin"),
        ("darling-broker", "darling_remediator"),
        ("darling-collect", "darling_broker"),
        ("darling-mcp", "darling_broker"),
        ("darling-notify", "darling_broker"),
        ("daemon", "darling_owner"),
        ("daemon", "postgres"),
    ],
)
def test_store_gives_a_user_no_other_role(instance, user, role):
    socket = instance.state / "run" / "store"
    command = ["psql", "-X", "-h", socket, "-p", "5432", "-U", role, "-c", "", "darling"]
    done = subprocess.run(command, user=user, cwd="/", capture_output=True, text=True)
    assert "Peer authentication failed" in done.stderr


def test_processes_end_with_their_supervisor_and_a_newer_store_is_refused():
    with Instance() as darling:
        darling.query("UPDATE store_version SET version = '99.0.0+1', hash = 'another'")
        pids = [pid for pid in darling.pids().values()]
        assert "newer release (99.0.0+1," in refusal(darling.state, "migrate")
        supervisor = darling.ctl("status", "--json", status=1).stdout
        pids += [child for pid in pids if pid for child in children_of(pid)]
        os.kill(json.loads(supervisor)["supervisor_pid"], signal.SIGKILL)
        wait_for(lambda: not any(is_alive(pid) for pid in pids if pid), "every process to end")

        assert "upgrade Darling" in refusal(darling.state, "up", "--detach")
        assert not (darling.state / "store" / "postmaster.pid").exists()


def test_outside_store_and_a_migration_that_fails():
    with Postgres() as server:
        for statement in (REPOSITORY / "sql/grants/store.sql").read_text().split(";\n\n"):
            server.query(statement)
        rules = server.data / "pg_hba.conf"
        rules.write_text("hostssl darling all 127.0.0.1/32 trust\n" + rules.read_text())
        server.query("SELECT pg_reload_conf()")
        url = f"postgresql://127.0.0.1:{server.port}/darling?sslmode=require"
        with Instance({"store": url}, start=False) as darling:
            obstacle = """
                CREATE FUNCTION obstruct() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                    IF to_regclass('darling.request') IS NOT NULL THEN RAISE 'in the way'; END IF;
                END $$;
                CREATE EVENT TRIGGER obstacle ON ddl_command_end EXECUTE FUNCTION obstruct()"""
            server.query(obstacle, database="darling")
            assert "sql/schema/requests.sql failed" in refusal(darling.state, "migrate")
            assert server.value("SELECT to_regnamespace('darling')", database="darling") is None
            server.query("DROP FUNCTION obstruct CASCADE", database="darling")

            darling.up()
            assert darling.json("migrate")["applied"] == 0
            assert list(darling.pids()) == list(DAEMONS)
            assert darling.call("list_servers")["status"] == "empty"
            assert not (darling.state / "store").exists()
            assert "its certificate is not verified" in darling.ctl("doctor").stdout


def test_path_too_long_for_a_socket(scratch):
    said = refusal(scratch / ("x" * 90), "up", "--detach")
    assert "too long for a Unix socket" in said and "--state" in said
    assert "has a comma" in refusal(scratch / "a,b", "up")
    assert not list(scratch.iterdir())


@pytest.mark.root
def test_ancestor_that_daemons_cannot_enter(scratch):
    scratch.chmod(0o700)
    assert f"chmod o+x {scratch}" in refusal(scratch / "state", "up")


def test_directory_with_other_files_is_left_alone(scratch):
    (scratch / "thesis.tex").touch()
    assert "holds other files, such as thesis.tex" in refusal(scratch, "up")
    assert os.listdir(scratch) == ["thesis.tex"]


def test_missing_postgres_names_the_setting(scratch):
    (scratch / "darling.conf").write_text("postgres_bindir = /nonexistent\n")
    assert "set postgres_bindir" in refusal(scratch, "up")


def test_missing_daemon_is_named(scratch):
    (scratch / "bin").mkdir()
    alone = shutil.copy(BUILD / "bin" / "darlingctl", scratch / "bin")
    with Instance(start=False) as darling:
        command = [alone, "--state", darling.state, "up", "--detach"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"darling-collect is not in {scratch}" in done.stderr


def test_no_instance_is_said_plainly(scratch):
    for command in (["status"], ["server", "list"], ["call", "list_servers"], ["doctor"]):
        assert "there is no instance in" in refusal(scratch / "none", *command)


@pytest.mark.root
def test_ordinary_user_runs_everything(scratch):
    for program in ("darlingctl", *DAEMONS):
        os.chmod(shutil.copy(BUILD / "bin" / program, scratch), 0o755)
    home = scratch / "home"
    home.mkdir()
    shutil.chown(home, "nobody")
    options = {"user": "nobody", "env": {"DARLING_STATE": str(home)}, "cwd": "/", "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([scratch / "darlingctl", "up"], **options, **pipes) as up:
        try:
            assert "is up" in up.stdout.readline(), up.stderr.read()
            shown = subprocess.run([scratch / "darlingctl", "--json", "status"], **options, **pipes)
            assert "belongs to nobody" in refusal(home, "up")
        finally:
            up.terminate()
    status = json.loads(shown.stdout)
    assert {row["user"] for row in status["processes"]} == {"nobody"}
    assert not status["separate_users"]


@pytest.mark.parametrize("own_store", [True, False])
def test_make_run_registers_its_server_once(postgres, own_store):
    with Instance(start=False) as darling:
        environment = os.environ | {"DARLING_STATE": str(darling.state), "SERVER": ""}
        if not own_store:
            password = postgres.passwords["darling_monitor"]
            environment |= {"SERVER": postgres.url(), "DARLING_MONITOR_PASSWORD": password}
        command = [REPOSITORY / "scripts" / "run", BUILD / "bin" / "darlingctl"]
        for _ in range(2):
            with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as script:
                try:
                    assert any(line.startswith(b"Watching") for line in script.stdout)
                    wait_for(lambda: [row["state"] for row in darling.json("server")] == ["ok"])
                finally:
                    script.terminate()
                    script.communicate()
            assert "is not running" in refusal(darling.state, "status")
