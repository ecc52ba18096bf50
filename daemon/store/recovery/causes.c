#include "daemon/store/recovery/causes.h"

#include "common/base/planted.h"

static bool could_lose_commits(const freeze_evidence *seen) {
    if (PLANTED(weak_restart_is_harmless))
        return false;

    return seen->now.is_weak || seen->visited.is_weak;
}

/* By this daemon's own memory, since a dump brings the store's record of its server along. */
static freeze_kind explain_loss(const freeze_evidence *seen) {
    if (seen->visited.id == 0)
        return FREEZE_RESTORED;
    if (seen->visited.id != seen->now.id || PLANTED(restore_ends_by_itself))
        return FREEZE_FAILOVER;
    if (meta_has_restarted(seen->visited, seen->now) && could_lose_commits(seen))
        return FREEZE_FAILOVER;

    return FREEZE_RESTORED;
}

static bool may_be_other_server(const freeze_evidence *seen) {
    if (seen->recorded.id != seen->now.id)
        return true;
    if (PLANTED(copy_is_believed))
        return false;

    return seen->may_be_copy && meta_has_restarted(seen->recorded, seen->now);
}

/* A daemon that is gone may have reserved in a last moment that shows in no heartbeat. */
static freeze_kind explain_move(const freeze_evidence *seen) {
    if (could_lose_commits(seen))
        return FREEZE_FAILOVER;

    if (may_be_other_server(seen) && !seen->switch_is_lossless && !PLANTED(replica_is_believed))
        return FREEZE_FAILOVER;

    return FREEZE_HARMLESS;
}

freeze_kind causes_judge(const freeze_evidence *seen) {
    if (seen->is_foreign)
        return FREEZE_FOREIGN;

    freeze_kind kind = seen->has_lost ? explain_loss(seen) : explain_move(seen);
    bool needs_operator = seen->awaits_recovery || seen->has_other_writers;
    if (kind == FREEZE_FAILOVER && needs_operator)
        return FREEZE_RESTORED;

    return kind;
}
