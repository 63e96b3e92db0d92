/* The topics of `darlingctl show`, as tools and columns. */

#include "common/base/text.h"
#include "darlingctl/viewer/topic.h"

#define SECTIONS(...) ((const struct section[]){ __VA_ARGS__, { 0 } })

static const struct topic topics[] = {
	{ "queries", "Costliest statements", "get_top_queries", NULL, 1,
	    COMPARES_WINDOWS,
	    SECTIONS({ "rows", NULL,
	        "time=duration_ms share=duration_percent calls average=average_ms ?history "
	        "?cpu=cpu_ms ?database ?login ?query_id statement",
	        "change ?ratio average=average_ms was=before.average_ms ?calls ?calls_were=before.calls "
	        "?history ?database ?query_id statement",
	        "No statement has finished.", .object = "query_id" }),
	    .takes_database = true },
	{ "sessions", "Sessions at work", "get_active_queries", NULL, 0,
	    COMPARES_NOTHING,
	    SECTIONS({ "rows", NULL,
	        "session=session_id program ?prepared=extra.gid ?state for=statement_seconds|idle_seconds blocker=blocked_by "
	        "?wait=wait_type ?transaction=transaction_seconds ?login ?database ?host statement",
	        .empty = "None is at work, or in a transaction." }),
	    .takes_database = true },
	{ "blocking", "Blocking chains", "get_blocking", NULL, 1, LOOKS_BACK,
	    SECTIONS({ "rows", NULL,
	        "last_seen=last_seen_at session=session_id program blocked=blocked_sessions "
	        "longest=longest_wait_seconds ?ongoing ?object=waiters.0.lock_object ?state ?login statement",
	        .empty = "Nothing was blocked." }) },
	{ "waits", "Waits", "get_wait_stats", NULL, 1, COMPARES_WINDOWS,
	    SECTIONS({ "rows", NULL,
	        "wait=wait_type ?class time=wait_seconds share=percent sessions=average_sessions "
	        "?waits ?average=average_wait_ms history",
	        "change ratio wait=wait_type ?class sessions=average_sessions "
	        "were=before.average_sessions history",
	        "No session was seen to wait.", .metric = "wait.seconds",
	        .object = "wait_type" }) },
	{ "errors", "Errors", "get_server_events", "{\"kind\": \"error\"}", 1,
	    LOOKS_BACK,
	    SECTIONS({ "rows", NULL,
	        "last=last_at|happened_at count code=sqlstate|error_number ?login ?program ?database "
	        "message=server_message",
	        .empty = "None was logged." }) },
	{ "changes", "Changes", "get_server_events", "{\"kind\": \"change\"}",
	    24, LOOKS_BACK,
	    SECTIONS(
	        { "rows", NULL, "+seen=happened_at ?login change=headline|kind",
	            .empty = "Nothing has changed." }) },
	{ "health", "Health checks", "run_health_check", NULL, 0,
	    COMPARES_NOTHING,
	    SECTIONS(
	        { "", NULL,
	            "critical=counts.critical warning=counts.warning info=counts.info "
	            "not_collected=counts.not_collected passed=counts.passed" },
	        { "rows", "Failed",
	            "severity check value=measured_value ?wanted=rule worst=objects.0.object",
	            .needs = "severity" },
	        { "rows", "Fixes", "check fix=objects.0.fix|fix",
	            .needs = "severity", .is_whole = true },
	        { "rows", "Not known", "+check why=message",
	            .needs = "message" }),
	    .has_no_limit = true },
	{ "replication", "Replication", "get_replication_health", NULL, 1,
	    LOOKS_BACK,
	    SECTIONS(
	        { "", NULL,
	            "server=server_name role was=last_role group=group_name" },
	        { "other_members", "Other members",
	            "server=server_name role was=last_role" },
	        { "availability_groups", "Availability groups",
	            "group=group_name primary=primary_replica backups_on=backup_server_name|backup_replica "
	            "its_agent_runs=is_backup_agent_running ?preference=backup_preference "
	            "?listener=listeners.0.host ?port=listeners.0.port failure_level=failure_condition_level" },
	        { "rows", "Replicas",
	            "replica=name|replica|program|host database state ?mode=sync_state lag=lag_seconds "
	            "behind=lag_bytes|redo_queue_bytes ?worst=maximum_lag_seconds paused=is_paused|is_suspended" },
	        { "slots", "Slots",
	            "slot type=slot_type active=is_active retains=retained_bytes ?database wal=wal_status" },
	        { "changes", "Changes", "+seen=changed_at change=headline" }) },
	{ "tables", "Largest tables", "get_table_health", NULL, 1, LOOKS_BACK,
	    SECTIONS({ "rows", NULL,
	        "?database size=size_bytes rows=live_rows dead=dead_percent ?scanned=scanned_rows "
	        "?written=written_rows ?indexes=index_count ?analysed=last_analyze_at "
	        "?vacuumed=last_vacuum_at table",
	        .empty = "It has no table." }),
	    .takes_database = true },
	{ "growth", "Growth", "get_table_health", "{\"growth\": true}", 168,
	    LOOKS_BACK,
	    SECTIONS(
	        { "growing", "Tables and indexes",
	            "grown=grown_bytes in=seconds size=size_bytes ?database name=index|table",
	            .empty =
	                "None has been seen to grow; sizes are read hourly." },
	        { "databases", "Databases",
	            "grown=grown_bytes size=size_bytes database" },
	        { "volumes", "Volumes",
	            "free=free_bytes share=free_percent loses_a_day=lost_bytes_a_day "
	            "full=full_at|outlook ?history volume",
	            .empty =
	                "Free space is not collected; `darlingctl doctor` says what would collect it.",
	            .metric = "volume.free_bytes", .object = "volume" }),
	    .takes_database = true },
};

const struct topic *
topic_named(const char *name)
{
	const struct topic *t = topics;

	while (t + 1 < topics + COUNT(topics) && !text_equal(t->name, name))
		t++;
	return t;
}
