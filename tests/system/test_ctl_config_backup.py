"""config export and apply; backup and restore."""

import shlex

import pytest
from harness import IS_ROOT, Instance, wait_for

FLEET = """\
# Ours.
[route web alerts]
level = 3
server = web
family = blocking
family = queries
repository = https://example.com/a#readme
per_hour = 5  ; quiet

[server web]
url = postgresql://m@127.0.0.1:1/web
password = env:DARLING_MONITOR_WEB
tag = eu
tag = " odd # one\\n"
activity_interval = 1m

[threshold Blocking Detected]
server = web
value = 2m
"""


def apply(instance, text, *options, **more):
    return instance.json("config", "apply", "-", *options, input=text, **more)["changes"]


def exported(instance):
    return instance.ctl("config", "export").stdout


@pytest.fixture
def fleet(instance):
    apply(instance, FLEET, "--prune")
    return instance


def test_dry_run_shows_what_apply_then_does(instance):
    def commands():
        """At about this time the remediator journals its start, and the broker seals reads."""
        rows = [row for row in instance.journal() if row["action"] != "reads.seal"]
        return [row for row in rows if row["writer"] != "darling_remediator"]

    before, journal = exported(instance), commands()
    planned = apply(instance, FLEET, "--dry-run")
    assert [change["change"] for change in planned] == ["add"] * 3
    assert exported(instance) == before and commands() == journal
    assert apply(instance, FLEET, "--reason", "review 7") == planned

    (server,) = instance.json("server", "list")
    assert server["tags"] == ["eu", " odd # one\n"] and server["activity_ms"] == 60000
    (route,) = instance.json("route", "list")
    assert route["outward"] == {"repositories": ["https://example.com/a#readme"]}
    assert (route["name"], route["per_hour"], route["servers"]) == ("web alerts", 5, ["web"])
    assert instance.value("SELECT count(*) FROM route_server") == 1
    assert instance.value("SELECT value FROM threshold") == 120
    assert instance.journal(action="policy.route")[-1]["reason"] == "review 7"


def test_same_file_however_saved_changes_and_journals_nothing(fleet):
    rows = len(fleet.journal(writer="darling_admin"))
    for text in (
        FLEET,
        exported(fleet),
        FLEET.replace(" = ", "\u00a0=\u00a0"),
        "\ufeff" + FLEET.replace("\n", "  \r\n"),
        FLEET.replace("[server", "[ Server").replace("level", "LEVEL").replace("2m", "120"),
        FLEET.replace("Blocking Detected", "blocking detected").rstrip(),
    ):
        assert apply(fleet, text, "--prune") == []
    assert len(fleet.journal(writer="darling_admin")) == rows


def test_omitted_key_returns_to_its_default_and_omitted_section_stays(fleet):
    (change,) = apply(fleet, "[route web alerts]\nserver = web\nfamily = blocking\n")
    assert "level = 3" in change["removed"] and "per_hour = 20" in change["added"]
    assert fleet.value("SELECT count(*) FROM route_server") == 0
    assert "[threshold Blocking Detected]" in exported(fleet)

    kept = "[server web]\nurl = postgresql://m@127.0.0.1:1/web\n"
    apply(fleet, kept, "--prune")
    assert exported(fleet).partition("\n\n")[2] == kept


@pytest.mark.parametrize(
    ("wrong", "right", "said"),
    [
        ("levle = 3", "level = 3", ':3: unknown key "levle"; did you mean level?'),
        ("level = 9", "level = 3", ":3: 9 is outside 0 to 3"),
        ("server =", "server = web", ":4: server has no value"),
        ("server = wbe", "server = web", ':2: no server is named "wbe"'),
        ("level = 1", "family = queries", ":6: level is set twice"),
        ("[rout web]", "[route web alerts]", ':2: "rout" is not one of: server'),
        ("[server web", "[server web]", ":10: expected"),
        ("password = hunter2", "password = env:DARLING_MONITOR_WEB", ":10: a literal password"),
        ("Bloking Detected", "Blocking Detected", "did you mean Blocking Detected?"),
        ("value = soon", "value = 2m", ':17: "soon" is not'),
    ],
)
def test_error_names_its_line_and_changes_nothing(fleet, wrong, right, said):
    before = exported(fleet)
    text = FLEET.replace("tag = eu", "tag = us").replace(right, wrong, 1)
    assert said in fleet.ctl("config", "apply", "-", input=text, status=1).stderr
    assert exported(fleet) == before


def test_empty_file_prunes_nothing(fleet):
    assert "is empty" in fleet.ctl("config", "apply", "-", "--prune", status=1).stderr


SETUP = """
channel add hook webhook --url http://127.0.0.1:1/h --secret env:DARLING_NOTIFY_KEY
    --header 'X-Team: dba' --template {template} --detail full
channel add mail smtp --url smtp://127.0.0.1:1 --from d@example.org --to a@example.org
    --to b@example.org --plaintext on
route add people --channel hook --channel mail
profile set --server shop --role 'Orders; #1' --read-window 'Sat,Sun' --time-zone Europe/Berlin
profile set --tag eu --reads-per-hour 0 --detail metadataOnly
rule add Busy --metric connections.count --threshold 0.1 --window 10m --description 'The pool.'
rule add Pool --metric connections.by_program --threshold 50 --server shop --shadow
mute add --metric Pool --program etl --for never
mute add --server shop --metric 'Long-Running Query' --database shop --login ann --watch 3
mute add --server shop --host ws1 --watch 20
mute add --metric 'Checkout Slow' --outside
mute finding 9f2c41d07be35a68 --server shop
mute disable 1
"""


def test_export_then_apply_gives_a_new_instance_the_same_configuration(instance, postgres):
    url = postgres.url()
    apply(instance, f"[server shop]\nurl = {url}\n", "--prune")
    template = instance.directory / "body.json"
    template.write_text('{\n  "text": "{{headline}}"\n}\n')
    for line in SETUP.replace("\n    ", " ").strip().splitlines():
        instance.ctl(*shlex.split(line.format(template=template)))
    instance.query(
        "UPDATE custom_rule SET excluded = %s WHERE name = 'Busy'", [[instance.server_id("shop")]]
    )
    text = exported(instance)
    assert text.count("\n[") == 13 and "excluded = shop" in text
    assert apply(instance, text, "--prune") == []

    with Instance() as new:
        planned = apply(new, text, "--dry-run")
        assert len(planned) == 13 and "[" not in exported(new)
        assert apply(new, text) == planned and exported(new) == text
        assert len(list((new.state / "notify" / "pins").iterdir())) == 2

        edited = text.replace("watch = 3\n", "").replace("description = The pool.\n", "")
        edited = edited.replace("header = X-Team: dba\n", "").replace("read_window = Sat,Sun\n", "")
        assert [change["change"] for change in apply(new, edited)] == ["change"] * 4
        assert exported(new) == edited

        servers = f"[server shop]\nurl = {url}\n"
        assert len(apply(new, servers, "--prune")) == 1
        few = servers + (
            "[channel log]\ntype = syslog\n[profile tag us]\n"
            "[rule busy]\nmetric = connections.count\nthreshold = 9\n"
            "[mute Connections]\nuntil = 2020-01-01\n"
        )
        apply(new, few, "--prune")
        assert exported(new).count("\n[") == 4 and apply(new, few, "--prune") == []
        refused = "[mute Connections]\nlogin = ann\nuntil = never\n"
        assert "has no login" in new.ctl("config", "apply", "-", input=refused, status=1).stderr


def test_no_secret_is_exported_or_taken(instance):
    reference = instance.secret("notify", "hook", "http://127.0.0.1:1/hunter2")
    instance.ctl("channel", "add", "teams", "teams", "--url", reference)
    text = exported(instance)
    assert reference in text and "hunter2" not in text + str(instance.json("config", "export"))
    literal = text.replace(reference, "https://127.0.0.1:1/hunter2")
    assert "holds a secret" in instance.ctl("config", "apply", "-", input=literal, status=1).stderr


def test_backup_and_restore(postgres, tmp_path):
    with Instance() as darling:
        darling.add_server("shop", postgres)
        darling.allow_kill("shop", postgres)
        darling.ctl("channel", "add", "log", "syslog")
        request = darling.json("request", "open", "shop", "--question", "Kept?")["request_id"]
        wait_for(lambda: darling.json("server", "list")[0]["state"] == "ok")
        config, key = exported(darling), darling.ctl("journal", "key").stdout
        plain, whole = tmp_path / "plain", tmp_path / "whole"
        darling.ctl("backup", plain)
        darling.ctl("backup", whole, "--secrets")
        assert "name a new directory" in darling.ctl("backup", plain, status=1).stderr
        assert not list(plain.glob("secrets-*")) and plain.stat().st_mode & 0o077 == 0
        assert len(darling.journal(action="store.backup")) == 2

        darling.ctl("server", "remove", "shop")
        assert "stop it first" in darling.ctl("restore", whole, "--replace", status=1).stderr
        darling.down()
        assert "--replace" in darling.ctl("restore", whole, status=1).stderr

        store = (darling.state / "store").stat().st_ino
        archive = plain / "store.dump"
        archive.write_bytes(archive.read_bytes()[:-2000])
        assert "nothing was restored" in darling.ctl("restore", plain, "--replace", status=1).stderr
        assert (darling.state / "store").stat().st_ino == store

        [pin] = (darling.state / "notify" / "pins").iterdir()
        for folder in ("collect/secrets", "remediator/secrets", "remediator/keys", "notify/pins"):
            for file in (darling.state / folder).iterdir():
                file.unlink()
        darling.ctl("restore", whole, "--replace", "--reason", "drill")
        darling.up()
        assert exported(darling) == config and pin.exists()
        assert darling.ctl("journal", "key").stdout == key
        assert darling.journal(action="store.restore")[0]["reason"] == "drill"
        assert darling.json("actions")["agent_actions_enabled"] is False
        assert request in [row["request_id"] for row in darling.json("request", "list")]
        darling.ctl("journal", "verify")
        darling.add_route("rest", 1)
        findings = darling.json("doctor")
        assert not IS_ROOT or any(f["check"] == "modes" and f["status"] == "ok" for f in findings)
