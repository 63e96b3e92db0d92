"""Custom rules and saved views."""

import contextlib
import itertools

import pytest
from harness import wait_for
from harness.receivers import HttpReceiver
from harness.watched import Watched
from standin import scenarios
from standin.fixtures import watch  # noqa: F401

SETTINGS = {"collect.minute_interval": "400ms", "broker.alert_cooldown": "1s"}
WHY = {"reason": "it would have caught this", "evidence": "connections were 3"}
NUMBERS = itertools.count(1)


@pytest.fixture(scope="module")
def agent(instance, postgres, shop):
    """Holds a Level 2 claim on shop, beside which another server is watched."""
    instance.add_server("annex", postgres, database="postgres")
    instance.ctl("server", "set", "annex", "databases", "postgres")
    instance.add_route("tuning", 2, "--server", shop)
    instance.ctl("actions", "on")
    instance.set_threshold("Blocking Detected", "0.2")
    client = instance.agent("tuner", "--rate", "0", level=2)
    with postgres.block():
        client.claim()
    Watched(instance, shop).wait_for_first_passes("connections")
    return client


@contextlib.contextmanager
def connections(postgres, program, count):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(postgres.connect(application_name=program))
        yield


def hoarding(**more):
    """A rule on one new program's connections, and that program's name."""
    program = f"hoarder {next(NUMBERS)}"
    fields = {"metric": "connections.by_program", "object": program, "threshold": 1}
    return {"name": program, **fields, **more}


def alerts_of(instance, name):
    return instance.query("SELECT * FROM alert WHERE metric = %s ORDER BY id", [name])


def listed(instance, rule_id, **arguments):
    rows = instance.call("list_custom_alert_rules", **arguments)["rows"]
    return next((row for row in rows if row["rule_id"] == rule_id), None)


def settled(agent, call):
    answer = agent.call(call["tool"], **call["arguments"])
    return not answer.get("pending") and answer


def test_acceptance_19_an_unpromoted_rule_notifies_nobody(instance, postgres, agent):
    rule = hoarding()
    created = agent.call("create_custom_alert_rule", **rule, shadow=False, **WHY)
    assert (created["status"], created["shadow"]) == ("created", True)

    with HttpReceiver() as people, connections(postgres, rule["name"], 2):
        instance.ctl("channel", "add", "hook", "webhook", "--url", people.url)
        instance.add_route("people", 0, "--channel", "hook", "--metric", rule["name"])
        first = wait_for(lambda: alerts_of(instance, rule["name"]), "the shadow alert")[0]
        assert (first["disposition"], first["routes"], first["request_id"]) == ("shadow", [], None)
        assert instance.value("SELECT count(*) FROM outbox") == 0

        promoted = agent.call(
            "update_custom_alert_rule", rule_id=created["rule_id"], shadow=False, **WHY
        )
        assert (promoted["status"], promoted["shadow"]) == ("updated", False)
        wait_for(lambda: people.posts, "a message")
        claimed = agent.claim(family="resources")
    name = rule["name"]
    assert claimed["brief"]["headline"].startswith(f'Rule "{name}" fired for "{name}" in "shop"')
    assert claimed["brief"]["who"][0]["program"] == name
    for call in claimed["brief"]["next_calls"]:
        answer = wait_for(lambda call=call: settled(agent, call), "the analysis")
        assert answer["status"] in ("ok", "empty"), (call, answer)
    wait_for(lambda: all(a["recovered_at"] for a in alerts_of(instance, name)), "recovery")
    instance.query("UPDATE claim SET ended_at = now() WHERE id = %s", [claimed["claim_id"]])


def test_a_backtest_gives_what_live_evaluation_gave(instance, postgres, shop, agent):
    counted = hoarding(samples_to_fire=2, samples_to_clear=2)
    averaged = {**counted, "name": "averaged", "aggregate": "avg", "window_seconds": 1}
    # The backtest also sees the time before the rule, with Darling's own few rollbacks.
    rollbacks = {"name": "rollbacks", "metric": "transactions.rolled_back", "threshold": 50}
    rules = [counted, averaged, {**rollbacks, "window_seconds": 1, "per": "server"}]
    ids = [agent.call("create_custom_alert_rule", **rule, **WHY)["rule_id"] for rule in rules]

    def incidents(name):
        firsts = {}
        for alert in alerts_of(instance, name):
            firsts.setdefault(alert["dedup_key"], alert)
        return list(firsts.values())

    def fired(times):
        postgres.query("BEGIN; ROLLBACK;" * 90)
        return all(len(incidents(rule["name"])) >= times for rule in rules)

    for times in (1, 2):
        with connections(postgres, counted["name"], 1 + times):
            wait_for(lambda times=times: fired(times), "each rule to fire")
        wait_for(
            lambda: all(a["recovered_at"] for r in rules for a in incidents(r["name"])), "recovery"
        )

    for rule, rule_id in zip(rules, ids, strict=True):
        tested = agent.call("backtest_custom_alert_rule", rule_id=rule_id)
        live = [
            (f"{a['observed_at']:%Y-%m-%dT%H:%M:%S.%f}Z", pytest.approx(a["value"]))
            for a in incidents(rule["name"])
        ]
        assert [(row["fired_at"], row["value"]) for row in reversed(tested["rows"])] == live
        assert all(row["cleared_at"] and not row["estimated"] for row in tested["rows"])
        assert tested["by_server"] == [{"server_name": shop, "firings": len(live)}]
        assert {"metric_name": "Blocking Detected", "together": len(live)} in tested["overlap"]


def test_a_new_rule_misses_no_pass_while_the_broker_is_busy(instance, postgres, shop, agent):
    rule, watched = hoarding(), Watched(instance, shop)
    created = agent.call("create_custom_alert_rule", **rule, enabled=False, **WHY)

    def is_counted():
        watched.collect("connections")
        return watched.metric(rule["metric"]).get(("shop", rule["name"])) == 2

    with instance.frozen("darling-brokerd"):
        instance.query("UPDATE custom_rule SET enabled = true WHERE id = %s", [created["rule_id"]])
        with connections(postgres, rule["name"], 2):
            wait_for(is_counted, "a pass in breach")
        wait_for(lambda: not is_counted(), "a later pass")
    wait_for(lambda: alerts_of(instance, rule["name"]), "the alert of the earlier pass")


def test_a_test_shows_the_present_value(postgres, agent):
    rule = hoarding()
    assert agent.call("test_custom_alert_rule", **rule)["status"] == "empty"
    with connections(postgres, rule["name"], 3):
        wait_for(
            lambda: (
                [r["value"] for r in agent.call("test_custom_alert_rule", **rule)["rows"]] == [3]
            ),
            "a sample",
        )
        assert agent.call("test_custom_alert_rule", **rule)["would_fire"]
        assert not agent.call("test_custom_alert_rule", **{**rule, "threshold": 3})["would_fire"]
    assert agent.call("test_custom_alert_rule", template="a job fails")["status"] == "not_collected"


@pytest.mark.parametrize(
    ("fields", "field", "hint"),
    [
        ({"metric": "conections.count"}, "metric", "did you mean connections.count"),
        ({"metric": "SELECT 1"}, "metric", "get_metric_history"),
        ({"threshold": None}, "threshold", "is required"),
        ({"threshold": "many"}, "threshold", "many"),
        ({"aggregate": "sum"}, "aggregate", "is a gauge"),
        ({"metric": "deadlocks.count", "aggregate": "avg"}, "aggregate", "sum or rate"),
        ({"aggregate": "last", "window_seconds": 60}, "window_seconds", "avg, min or max"),
        ({"comparison": "=="}, "comparison", ">="),
        ({"samples_to_fire": 0}, "samples_to_fire", "1"),
        ({"family": "self-monitor"}, "family", "resources"),
        ({"template": "log_backup_lag"}, "template", "did you mean log_backups_lag"),
        ({"treshold": 4}, "treshold", "did you mean threshold"),
    ],
)
def test_validation_names_the_bad_field(agent, fields, field, hint):
    good = {"metric": "connections.count", "threshold": 10}
    answer = agent.call("validate_custom_alert_rule", **good | fields)
    assert answer["status"] == "invalid"
    assert [problem["field"] for problem in answer["problems"]] == [field]
    assert hint in answer["problems"][0]["problem"]


def test_each_template_is_valid(agent):
    names = [row["template"] for row in agent.call("list_custom_alert_templates")["rows"]]
    assert len(names) >= 8
    for name in names:
        assert agent.call("validate_custom_alert_rule", template=name)["valid"], name


def test_the_templates_see_a_failed_job_and_lagging_log_backups(instance, watch):  # noqa: F811
    server, watched = watch(first=("server", "databases", "jobs", "backups"))
    for template in ("a_job_fails", "log_backups_lag"):
        rule = {"template": template, "server_name": watched.name}
        assert not instance.call("test_custom_alert_rule", **rule).get("would_fire")
        instance.call("create_custom_alert_rule", name=template, **rule)
    scenarios.failed_job(server, "Import", "Copy", "Disk full.")
    scenarios.stop_backups(server, hours_ago=6)
    watched.collect("jobs", "backups")
    job = wait_for(lambda: alerts_of(instance, "a_job_fails"), "the job's alert")[0]
    backup = wait_for(lambda: alerts_of(instance, "log_backups_lag"), "the backups' alert")[0]
    assert (job["family"], job["who"][0]["job"]) == ("jobs", "Import")
    assert (backup["database"], backup["value"]) == ("shop", pytest.approx(6 * 3600, abs=120))


def test_a_name_is_no_other_alerts(agent):
    rule = hoarding()
    assert agent.call("create_custom_alert_rule", **rule, **WHY)["status"] == "created"
    for name in (rule["name"].upper(), " collection stopped", "two\nlines"):
        answer = agent.call("create_custom_alert_rule", **{**rule, "name": name}, **WHY)
        assert [problem["field"] for problem in answer["problems"]] == ["name"]


def test_an_update_keeps_what_it_omits_and_can_be_undone(instance, agent):
    created = agent.call("create_custom_alert_rule", **hoarding(severity="critical"), **WHY)
    updated = agent.call(
        "update_custom_alert_rule", name=created["name"], object="", severity=None, **WHY
    )
    assert updated["definition"] | {"object": created["name"]} == created["definition"]
    assert "object" not in updated["definition"]
    instance.ctl("undo", updated["change_id"])
    assert listed(instance, created["rule_id"])["definition"] == created["definition"]


def test_an_agent_reaches_only_its_own_server(instance, shop, agent):
    def reason(tool, **arguments):
        return agent.call(f"{tool}_custom_alert_rule", **arguments, **WHY).get("reason")

    theirs = instance.call("create_custom_alert_rule", **hoarding(server_name="annex"))["rule_id"]
    shared = instance.call("create_custom_alert_rule", **hoarding())["rule_id"]
    assert reason("create", **hoarding(servers=["annex"])) == "other_server"
    assert reason("create", **hoarding(servers="")) == "fleet_wide"
    assert reason("update", rule_id=theirs, servers=[shop]) == "other_server"
    assert reason("delete", rule_id=theirs) == "other_server"
    assert reason("update", rule_id=shared, threshold=1e9) == "fleet_wide"

    assert agent.call("delete_custom_alert_rule", rule_id=shared, **WHY)["status"] == "excluded"
    assert not listed(instance, shared, server_name=shop)["enabled"]
    assert listed(instance, shared, server_name="annex")["enabled"]

    persons = instance.call("create_custom_alert_rule", **hoarding(server_name=shop))["rule_id"]
    assert agent.call("delete_custom_alert_rule", rule_id=persons, **WHY)["status"] == "deleted"
    assert listed(instance, persons) is None


def test_the_journal_keeps_the_scope_of_a_refused_rule(instance, shop, agent):
    refused = agent.call("create_custom_alert_rule", **hoarding(servers=""), **WHY)
    (row,) = instance.query(
        "SELECT detail FROM journal WHERE action = 'create_custom_alert_rule'"
        " ORDER BY id DESC LIMIT 1"
    )
    assert (refused["reason"], row["detail"]["arguments"]["servers"]) == ("fleet_wide", "")


def test_a_quiet_trial_promotes_and_a_noisy_or_duplicate_one_does_not(instance, shop, agent):
    def on_trial(firings, beside=None):
        rule = agent.call("create_custom_alert_rule", **hoarding(), **WHY)
        fired = [(rule["name"], "custom", "shadow")] + [(beside, "outside", "raised")] * bool(
            beside
        )
        for metric, source, disposition in fired:
            instance.query(
                """INSERT INTO alert (server_id, metric, family, severity, source, dedup_key,
                    cause_key, headline, context, observed_at, fired_at, recovered_at, disposition)
                SELECT %s, %s, 'resources', 'warning', %s, n, '', '',
                    jsonb_build_object('rule_id', %s::text), at, at, at, %s
                FROM generate_series(1, %s) n, LATERAL (SELECT now()
                    - n * interval '3 hours' - %s * interval '1 hour') t (at)""",
                [instance.server_id(shop), metric, source, rule["rule_id"], disposition, firings]
                + [bool(beside) + 1],
            )
        return rule["rule_id"]

    quiet, noisy, copy, young = on_trial(35), on_trial(36), on_trial(3, "Other"), on_trial(0)
    instance.query(
        "UPDATE custom_rule SET shadow_since = now() - interval '7 days' WHERE id = ANY (%s)",
        [[int(quiet), int(noisy), int(copy)]],
    )
    wait_for(lambda: not listed(instance, quiet)["shadow"], "the promotion")
    assert [listed(instance, each)["trial"] for each in (noisy, copy, young)] == [
        "noisy",
        "duplicate",
        "passing",
    ]
    assert [row["actor"] for row in instance.journal(action="rule.promote")] == ["darling"]


def test_missing_data_neither_fires_nor_clears_a_less_than_rule(instance, shop, agent):
    rule = {"metric": "connections.count", "comparison": "<", "server_name": shop}
    for name, threshold in (("nobody", 1), ("few", 1000)):
        instance.call("create_custom_alert_rule", name=name, threshold=threshold, **rule)
    wait_for(lambda: alerts_of(instance, "few"), "the alert")

    def tested():
        return instance.call("test_custom_alert_rule", threshold=1, **rule)["status"]

    with instance.frozen("darling-collect"):
        wait_for(lambda: tested() == "not_collected", "the samples to go stale")
        assert alerts_of(instance, "few")[-1]["recovered_at"] is None
    wait_for(lambda: tested() == "ok", "a sample")
    assert alerts_of(instance, "nobody") == []


def test_a_rule_breached_during_maintenance_fires_when_it_ends(instance, postgres, shop, agent):
    rule = hoarding(server_name=shop, samples_to_fire=1)
    window = instance.json("maintenance", "start", "--server", shop, "--for", "1h", "--reason", "r")
    instance.call("create_custom_alert_rule", **rule)
    firing = "SELECT 1 FROM rule_progress WHERE strpos(states::text, %s) > 0"
    with connections(postgres, rule["name"], 2):
        wait_for(lambda: instance.query(firing, [rule["name"]]), "the breach")
        # No pass follows, as none would for an hour with the slower collectors.
        with instance.frozen("darling-collect"):
            judged = "SELECT 1 FROM rule_progress p JOIN collection c USING (server_id)"
            judged += " WHERE collector = 'connections' AND judged_to = last_success"
            wait_for(lambda: instance.query(f"{judged} AND states <> '{{}}'"))
            instance.query(
                "UPDATE collection SET interval_ms = 3600000 WHERE collector = 'connections'"
            )
            assert alerts_of(instance, rule["name"]) == []
            instance.ctl("maintenance", "end", window["id"])
            wait_for(lambda: alerts_of(instance, rule["name"]), "the alert")
    instance.query("UPDATE collection SET interval_ms = 400 WHERE collector = 'connections'")


def test_people_keep_rules(instance, shop, agent):
    options = ["--metric", "connections.count", "--threshold", "0", "--server", shop]
    added = instance.json("rule", "add", "Anyone there", *options, "--window", "1s", "--shadow")
    rule_id = added["rule_id"]
    assert "the avg of connections.count over 1 s is > 0" in instance.ctl("rule").stdout
    assert "It fires when" in instance.ctl("rule", "promote", rule_id).stdout
    # On a busy machine a pass can be late, and the answer is then that there is no sample.
    tried = ("--json", "rule", "test", rule_id)
    wait_for(
        lambda: '"would_fire":true' in "".join(instance.ctl(*tried, status=None).stdout.split()),
        "a whole window",
    )
    assert shop in instance.ctl("rule", "backtest", rule_id, "--back", "1h").stdout
    wait_for(lambda: alerts_of(instance, "Anyone there"), "its alert")
    assert "is off" in instance.ctl("rule", "set", rule_id, "--enabled", "off").stdout
    wait_for(lambda: all(a["recovered_at"] for a in alerts_of(instance, "Anyone there")), "its end")
    assert "is deleted" in instance.ctl("rule", "remove", rule_id).stdout
    assert "no such rule" in instance.ctl("rule", "remove", rule_id, status=1).stderr
    assert "a_job_fails" in instance.ctl("rule", "templates").stdout


def test_a_threshold_is_read_in_its_metrics_unit(instance, shop, agent):
    def rule(*words, status=0):
        return instance.ctl("rule", *words, status=status)

    added = rule(
        "add", "Big", "--metric", "database.size_bytes", "--threshold", "100MB", "--shadow"
    )
    assert "is > 104857600." in added.stdout
    number = added.stdout.split()[1].rstrip(",")
    assert "is > 1610612736." in rule("set", number, "--threshold", "1.5 GB").stdout
    assert "is not a size" in rule("set", number, "--threshold", "5min", status=1).stderr
    counted = ("test", "--metric", "connections.count", "--threshold", "100MB")
    assert "in connections" in rule(*counted, status=1).stderr
    rule("remove", number)


def test_a_view_draws_its_panels(instance, shop, agent):
    panels = ["--panel", "connections.count", "--panel", "transactions.committed:shop"]
    instance.ctl("view", "add", "load", *panels, "--panel", "job.failed", "--description", "Busy?")
    gauge, counter, absent = instance.json("view", "show", "load", "--server", shop)["panels"]
    assert gauge["series"][0]["latest"] >= 1
    assert gauge["series"][0]["values"][0] is None
    assert counter["unit"] == "transactions a second"
    assert [series["database"] for series in counter["series"]] == ["shop"]
    assert absent["status"] == "not_collected"
    assert "▇" in instance.ctl("view", "show", "load", "--server", shop).stdout
    assert agent.call("run_custom_view", name="load")["reason"] == "not_operator"


def test_acceptance_27_a_view_is_changed_only_as_told(instance):
    panels = [{"metric": "cpu.percent"}]
    for name in ("night east", "night west"):
        instance.call("create_custom_view", name=name, description="After hours", panels=panels)
    unknown = instance.call("create_custom_view", name="Night East", panels=[{"metric": "cpu"}])
    assert [problem["field"] for problem in unknown["problems"]] == ["name", "panels[0].metric"]

    cleared = instance.call("update_custom_view", name="east", description="", panels=None)
    assert (cleared["description"], cleared["panels"]) == (None, panels)
    both = instance.call("delete_custom_view", name="night")
    assert (both["status"], both["candidates"]) == ("ambiguous", ["night east", "night west"])
    assert instance.call("delete_custom_view", name="west")["name"] == "night west"
    assert "night east" in instance.ctl("view").stdout
    assert "night west" not in instance.ctl("view").stdout
