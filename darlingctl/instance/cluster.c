#include <sys/stat.h>
#include <sys/sysinfo.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/config/state.h"
#include "common/db/endpoint.h"
#include "common/db/store.h"
#include "darlingctl/instance/cluster.h"
#include "darlingctl/instance/layout.h"
#include "darlingctl/instance/state.h"
#include "sql/grants.h"

#define OLDEST_VERSION 15
#define DEBIAN_BINDIR "/usr/lib/postgresql/%d/bin"
#define NEWEST_TRIED 40
#define STORE_SOCKET STORE_SOCKET_DIRECTORY "/.s.PGSQL.5432"

/* Written once, so that an administrator may tune them. */
static const char tuning[] = "# Read at start, and by `pg_ctl reload`.\n"
                             "max_connections = 140\n"
                             "shared_buffers = 64MB\n"
                             "max_locks_per_transaction = 256\n"
                             "max_parallel_workers_per_gather = 0\n"
                             "max_logical_replication_workers = 0\n"
                             "checkpoint_timeout = 15min\n"
                             "min_wal_size = 32MB\n"
                             "max_wal_size = 512MB\n"
                             "wal_compression = on\n"
                             "random_page_cost = 1.5\n"
                             "jit = off\n"
                             "timezone = UTC\n"
                             "log_timezone = UTC\n"
                             "log_checkpoints = off\n"
                             "# Statements carry monitored servers' text.\n"
                             "log_error_verbosity = terse\n";

bool
cluster_is_private(void)
{
	return text_is_blank(config_text("store"));
}

/* 0 before the cluster exists. */
static int
data_version(void)
{
	AUTO_FREE char *path = state_path("store/PG_VERSION");
	AUTO_BUF struct buf text = { 0 };
	struct error none;

	if (buf_read_file(&text, path, 64, &none) == -1)
		return 0;
	return (int)strtol(buf_text(&text), NULL, 10);
}

static bool
has_server(const char *directory)
{
	AUTO_FREE char *path = xasprintf("%s/postgres", directory);

	return access(path, X_OK) == 0;
}

/*
 * Debian keeps versions side by side and its pg_config names the newest
 * client, so the version that made the cluster is looked for first.
 */
static char *
find_programs(void)
{
	AUTO_BUF struct buf output = { 0 };
	struct spawn ask = { ARGV("/usr/bin/env", "pg_config", "--bindir"),
		(const char *const *)environ };
	char *directory = xasprintf(DEBIAN_BINDIR, data_version());
	struct error none;

	if (!has_server(directory) && spawn_run(&ask, &output, &none) == 0 &&
	    output.len > 0) {
		free(directory);
		directory = xstrdup(text_trim(output.data));
	}
	for (int v = NEWEST_TRIED;
	     v >= OLDEST_VERSION && !has_server(directory); v--) {
		free(directory);
		directory = xasprintf(DEBIAN_BINDIR, v);
	}
	return directory;
}

char *
cluster_program(const char *name, struct error *e)
{
	const char *setting = config_text("postgres_bindir");
	AUTO_FREE char *directory =
	    text_is_blank(setting) ? find_programs() : xstrdup(setting);
	char *path = xasprintf("%s/%s", directory, name);

	if (access(path, X_OK) == 0)
		return path;
	error_set(e, ERROR_OTHER,
	    "cannot find %s (%s: %m); install PostgreSQL %d or later, or set postgres_bindir in darling.conf",
	    name, path, OLDEST_VERSION);
	free(path);
	return NULL;
}

static int
create_roles(const char *data, const struct account *owner, struct error *e)
{
	AUTO_FREE char *postgres = cluster_program("postgres", e);
	struct spawn single = { ARGV(postgres, "--single", "-j", "-D", data,
		                    "-c", "exit_on_error=on", "postgres"),
		.account = owner };
	AUTO_FREE char *text = xasprintf("%s\n%s\n%s", sql_grants_store.text,
	    sql_grants_postgres_monitor.text, sql_grants_store_monitor.text);
	struct memory_file script;
	int rc;

	if (postgres == NULL || memory_file_open(&script, text, e) == -1)
		return -1;
	lseek(script.fd, 0, SEEK_SET);
	single.input = script.fd;
	rc = spawn_run(&single, NULL, e);
	close(script.fd);
	return rc;
}

/* Builds the cluster under another name, so an interruption is harmless. */
static int
create(const struct account *owner, struct error *e)
{
	AUTO_FREE char *initdb = cluster_program("initdb", e);
	AUTO_FREE char *draft = state_path("store.new");
	AUTO_FREE char *data = state_path("store");
	AUTO_FREE char *conf = state_path("store.new/postgresql.conf");
	struct spawn init = { ARGV(initdb, "--pgdata", draft, "--username",
		                  CLUSTER_SUPERUSER, "--auth=reject",
		                  "--encoding=UTF8", "--locale=C",
		                  "--data-checksums", "--wal-segsize=4"),
		.account = owner };

	if (initdb == NULL)
		return -1;
	remove_tree(draft);
	if (mkdir(draft, 0700) == -1 ||
	    chown(draft, owner->uid, owner->gid) == -1)
		return fail(e, "cannot create %s: %m", draft);
	if (spawn_run(&init, NULL, e) == -1 ||
	    write_file(conf, tuning, strlen(tuning), 0600, owner, e) == -1 ||
	    create_roles(draft, owner, e) == -1)
		return -1;
	if (rename(draft, data) == -1)
		return fail(e, "cannot create %s: %m; move it away", data);
	log_info("created the store in %s", data);
	return 0;
}

static void
put_mapping(struct buf *map, const char *user, const char *role)
{
	buf_printf(map, "darling \"%s\" %s\n", user, role);
}

static int
write_access(const struct account *owner, struct error *e)
{
	static const char note[] = "# Rewritten at each start.\n";
	static const char rules[] = "# Rewritten at each start.\n"
	                            "local all all peer map=darling\n";
	AUTO_FREE char *rules_path = state_path("store.hba");
	AUTO_FREE char *map_path = state_path("store.ident");
	const char *superuser_login =
	    users_are_separate() ? "root" : owner->name;
	const char *admin = processes[PROCESS_ADMIN].store_role;
	AUTO_BUF struct buf map = { 0 };

	buf_puts(&map, note);
	put_mapping(&map, superuser_login, CLUSTER_SUPERUSER);
	put_mapping(&map, superuser_login, STORE_OWNER);
	put_mapping(&map, superuser_login, admin);
	for (const char *const *user = config_list("administrators");
	     *user != NULL; user++)
		put_mapping(&map, *user, admin);
	for (int i = 0; i < DAEMON_COUNT; i++)
		if (processes[i].store_role != NULL)
			put_mapping(&map,
			    users_are_separate() ? processes[i].user :
			                           superuser_login,
			    processes[i].store_role);
	put_mapping(&map,
	    users_are_separate() ? processes[PROCESS_COLLECT].user :
	                           superuser_login,
	    CLUSTER_MONITOR);
	if (write_file(rules_path, rules, strlen(rules), 0644, NULL, e) == -1)
		return -1;
	return write_file(map_path, map.data, map.len, 0644, NULL, e);
}

int
cluster_prepare(struct error *e)
{
	struct account owner;

	if (layout_account(STORE_USER, &owner, e) == -1 ||
	    (data_version() == 0 && create(&owner, e) == -1))
		return -1;
	if (data_version() < OLDEST_VERSION)
		return fail(e,
		    "the store needs PostgreSQL %d or later, not %d; set postgres_bindir in darling.conf and remove %s/store",
		    OLDEST_VERSION, data_version(), state_directory());
	return write_access(&owner, e);
}

/* A power cut leaves one empty or zeroed, or naming a pid that is reused. */
static bool
is_stale_lock(const char *path)
{
	AUTO_FD int fd =
	    open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	char text[32] = { 0 };
	struct sysinfo machine;
	struct stat file;

	if (fd == -1 || fstat(fd, &file) == -1 || sysinfo(&machine) == -1 ||
	    read(fd, text, sizeof(text) - 1) == -1)
		return false;
	return strtol(text, NULL, 10) == 0 ||
	    file.st_mtime < time(NULL) - machine.uptime;
}

/* PostgreSQL still refuses to start while its shared memory is in use. */
int
cluster_remove_stale_locks(struct error *e)
{
	static const char *const locks[] = { "store/postmaster.pid",
		STORE_SOCKET ".lock" };
	AUTO_FREE char *socket = state_path(STORE_SOCKET);
	AUTO_FD int running = socket_connect(socket, e);

	for (size_t i = 0; running == -1 && i < COUNT(locks); i++) {
		AUTO_FREE char *path = state_path("%s", locks[i]);

		if (!is_stale_lock(path))
			continue;
		if (unlink(path) == -1)
			return fail(e,
			    "cannot remove the stale %s: %m; remove it yourself",
			    path);
		log_info("removed %s, which an unclean stop left", path);
	}
	return 0;
}

int
cluster_command(struct spawn *s, struct error *e)
{
	static struct account owner;
	static const char *argv[10];
	const char **at = argv, *state = state_directory();

	if (layout_account(STORE_USER, &owner, e) == -1 ||
	    (*at++ = cluster_program("postgres", e)) == NULL)
		return -1;
	*at++ = "-D";
	*at++ = state_path("store");
	*at++ = "--listen_addresses=";
	*at++ = "--port=5432";
	*at++ = xasprintf(
	    "--unix_socket_directories=\"%s/" STORE_SOCKET_DIRECTORY "\"",
	    state);
	*at++ = xasprintf("--hba_file=%s/store.hba", state);
	*at++ = xasprintf("--ident_file=%s/store.ident", state);
	*at = NULL;
	/* To PostgreSQL, SIGINT means to end every session and stop cleanly. */
	*s = (struct spawn){ argv, .account = &owner, .orphan_signal = SIGINT };
	return 0;
}
