/* Listings read from the store. */
#include "daemon/tasks/tasks.h"

/* Adds a WHERE clause that looks for the filter in any of these columns. */
static void add_filter(task *t, buffer *query, const char *const *columns) {
    const char *filter = get_text(t->args, "filter", "");
    buffer_add_text(query, *filter ? " WHERE (0 = 1" : " WHERE (1 = 1");
    for (; *filter && *columns; columns++) {
        buffer_add_text(query, " OR ");
        db_add_like(t->sql, query, *columns, "%", filter, "%");
    }
    buffer_add_text(query, ")");
}

json_t *task_list_seeds(task *t) {
    static const char *const names[] = {"type", "value", "version"};
    const char *sort = get_text(t->args, "sort", "type"), *after = get_text(t->args, "after", NULL);
    bool reverse = get_flag(t->args, "reverse"), by_type = text_equal(sort, "type");
    if (!by_type && !text_equal(sort, "value") && !text_equal(sort, "version"))
        return task_refuse(t, PKSEED_BAD_REQUEST, "'sort' is type, value or version");
    if (after && !by_type)
        return task_refuse(t, PKSEED_BAD_REQUEST, "'after' goes with the order of type alone");
    SCOPED_BUFFER query = {0};
    buffer_add_text(&query, "SELECT type, value, version FROM pk_seed");
    add_filter(t, &query, (const char *[]){"type", NULL});
    if (after)
        db_add(t->sql, &query, " AND type %-s %s", reverse ? "<" : ">", after);
    buffer_printf(&query, " ORDER BY %s%s%s", sort, reverse ? " DESC" : "",
                  by_type ? "" : ", type");
    return task_page(t, query.data, "sii", names);
}

json_t *task_list_daemons(task *t) {
    static const char *const names[] = {"node",        "host",   "version", "heartbeat",
                                        "age_seconds", "leased", "self",    "id"};
    const char *now = t->sql->driver->now_ms;
    SCOPED_BUFFER query = {0};
    db_add(t->sql, &query,
           "SELECT node, host, version, seen_ms, (%-s - seen_ms) / 1000, expires_ms > %-s,"
           " owner = %s, owner FROM pk_daemon",
           now, now, t->owner);
    add_filter(t, &query, (const char *[]){"host", "version", NULL});
    buffer_printf(&query, " ORDER BY node IS NULL, node%s, owner",
                  get_flag(t->args, "reverse") ? " DESC" : "");
    return task_page(t, query.data, "isstibbs", names);
}

json_t *task_list_log(task *t) {
    static const char *const names[] = {"revision", "time",   "who",  "action",
                                        "subject",  "before", "after"};
    const char *direction = get_flag(t->args, "reverse") ? "" : " DESC";
    SCOPED_BUFFER query = {0};
    buffer_add_text(
        &query, "SELECT revision, at_ms, who, action, subject, old_state, new_state FROM pk_log");
    add_filter(t, &query, (const char *[]){"subject", "action", "who", NULL});
    buffer_printf(&query, " ORDER BY at_ms%s, revision%s", direction, direction);
    return task_page(t, query.data, "itsssjj", names);
}
