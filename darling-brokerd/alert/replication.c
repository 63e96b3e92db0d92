/* Alerts on the members of an availability group or replication set. */

#include "darling-brokerd/alert/calls.h"
#include "darling-brokerd/brief/brief.h"
#include "sql/store/alert/group.h"
#include "sql/store/alert/observe.h"

static const struct next_call failover_calls[] = {
	{ "list_servers", "The other members, and their roles now." },
	{ "get_replication_health",
	    "Each replica" POSTGRES_ONLY ", slot and the archiver" ANY_ENGINE
	    "." },
	{ "get_server_events", "What changed, and what the server logged." },
	{ "get_jobs",
	    SQLSERVER_ONLY "Whether jobs and backups followed the primary." },
	CALL_HOW_OFTEN("AG Failover"),
	{ 0 },
};

static const struct next_call disconnected_calls[] = {
	{ "get_replication_health",
	    "Each replica" POSTGRES_ONLY ", slot and the archiver" ANY_ENGINE
	    "." },
	{ "list_servers", "The other members, and their roles now." },
	{ "get_server_events", "What changed, and what the server logged." },
	CALL_HOW_OFTEN("AG Replica Disconnected"),
	{ 0 },
};

static const struct next_call suspended_calls[] = {
	{ "get_replication_health",
	    "Each replica" POSTGRES_ONLY ", slot and the archiver" ANY_ENGINE
	    "." },
	{ "get_server_events", "What changed, and what the server logged." },
	CALL_HISTORY("log.size_bytes", 24),
	CALL_HOW_OFTEN("AG Database Suspended"),
	{ 0 },
};

static const struct next_call lag_calls[] = {
	{ "get_replication_health",
	    "Each replica" POSTGRES_ONLY ", slot and the archiver" ANY_ENGINE
	    "." },
	CALL_HISTORY("replication.lag_seconds", 24),
	CALL_HISTORY("log.written_bytes", 24),
	{ "list_servers", "The other members, and their roles now." },
	CALL_HOW_OFTEN("Replication Lag"),
	{ 0 },
};

static const struct alert_type types[] = {
	{
	    .metric = "AG Failover",
	    .family = "availability",
	    .summary =
	        "A server has become the primary, or ceased to be, this many times in half an hour. "
	        "On PostgreSQL that is a promotion.",
	    .collector = "server availability",
	    .observe = &sql_store_alert_observe_failover,
	    .freeze = &sql_store_alert_observe_failover_evidence,
	    .unit = "changes",
	    .rule = { 1, .severity = SEVERITY_CRITICAL },
	    .is_event = true,
	    .playbook =
	        "The cause is on the old primary: read its events for a restart" SQLSERVER_ONLY
	        ", dumps or lost quorum" ANY_ENGINE ". "
	        "Then check what did not follow:" SQLSERVER_ONLY
	        " Agents that are stopped, log backups," ANY_ENGINE
	        " replicas that have not rejoined. "
	        "Two primaries at once need a person now. "
	        "The last lag before the change is what may have been lost.",
	    .next_calls = failover_calls,
	},
	{
	    .metric = "AG Replica Disconnected",
	    .family = "availability",
	    .summary =
	        "A replica has been cut off from its primary for this long. "
	        "A PostgreSQL primary tells of one that has left only once, and leaves logical subscribers to Analysis: Replication Trouble.",
	    .collector = "availability replication",
	    .observe = &sql_store_alert_observe_disconnected,
	    .freeze = &sql_store_alert_observe_replica_evidence,
	    .fields = "@name object",
	    .unit = "seconds",
	    .rule = { 0, .severity = SEVERITY_WARNING },
	    .is_event = true,
	    .playbook =
	        "Find out whether the replica is down or only cut off, by reading it if it is registered. "
	        "Meanwhile it cannot take over without loss, the primary keeps its log for it, and synchronous commits may hang. "
	        "One that was retired on purpose is a false positive" POSTGRES_ONLY
	        ", but its slot may be left behind" ANY_ENGINE ".",
	    .next_calls = disconnected_calls,
	},
	{
	    .metric = "AG Database Suspended",
	    .family = "availability",
	    .summary =
	        "Data movement for a database of an availability group has been suspended for this long.",
	    .collector = "availability",
	    .observe = &sql_store_alert_observe_suspended,
	    .freeze = &sql_store_alert_observe_replica_evidence,
	    .fields = "@plain cause @name object",
	    .unit = "seconds",
	    .has = HAS_DATABASE,
	    .rule = { 0, .severity = SEVERITY_WARNING },
	    .playbook =
	        "The reason tells a person's SUSPEND from an error in redo or apply, such as a full disk. "
	        "The server reports no lag meanwhile, which does not mean that there is none, and the primary's log cannot be reused. "
	        "A person must resume it.",
	    .next_calls = suspended_calls,
	},
	{
	    .metric = "Replication Lag",
	    .family = "availability",
	    .summary =
	        "The oldest commit that a replica has not applied has waited this long, beyond any delay that is meant.",
	    .collector = "availability replication",
	    .observe = &sql_store_alert_observe_lag,
	    .freeze = &sql_store_alert_observe_lag_evidence,
	    .fields = "@name replica_name fact_key",
	    .unit = "seconds",
	    .has = HAS_DATABASE,
	    .rule = { 300, .severity = SEVERITY_WARNING },
	    .playbook =
	        "Lag that grows a second each second means that replay has stopped: it is paused, delayed on purpose, or waits for a reader on the replica. "
	        "Lag that follows the primary's log rate is a burst of writes, and the writer is the cause. "
	        "If all replicas lag, look at the primary; if one, at that one.",
	    .next_calls = lag_calls,
	},
};
SET_ADD(alert_type, types);

static const struct brief_part parts[] = {
	{ 40, "group_members", .rows = &sql_store_alert_group_members,
	    .needs = "is_in_group", .fetched_by = "list_servers",
	    .fields = "@plain role_before role_after" },
	{ 22, "group_story", .members = &sql_store_alert_group_story,
	    .needs = "is_in_group", .fetched_by = "get_server_events",
	    .fields = "@sentence group_story" },
	{ 42, "availability_groups", .rows = &sql_store_alert_group_details,
	    .fetched_by = "get_replication_health",
	    .fields = REPLICA_FIELDS "@plain backup_server_name" },
	{ 62, "primary_lacks", .rows = &sql_store_alert_group_lacks,
	    .needs = "is_in_group", .per_claim = true,
	    .fields = "@plain lacks @sentence message" },
};
SET_ADD(brief_part, parts);
