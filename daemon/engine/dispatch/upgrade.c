#include "daemon/engine/dispatch/upgrade.h"

static void reply(request *TAKEN request, int was) {
    bool dry_run = request->args.dry_run;
    bool changed = was < STORE_FORMAT && !dry_run;
    request_reply(request, json_pack("{si si sb sb}", "was", was, "format", STORE_FORMAT, "changed",
                                     changed, "dry_run", dry_run));
}

bool upgrade_answer(engine *engine, request *request, fault *why) {
    membership *member = &engine->member;
    bool now = request->args.transfer.now;
    if (member->opened) {
        int was = STORE_FORMAT;
        if (request->parked && member->found_format > 0) /* it has waited for the migration */
            was = member->found_format;

        reply(request, was);
        return true;
    }

    if (!now && member->upgrade_waiting)
        return fail(why, PKSEED_CONFLICT, "%s", member->error);
    if (request->args.dry_run && member->upgrade_waiting) {
        reply(request, member->found_format);
        return true;
    }
    if (!now || request->args.dry_run)
        return fail(why, PKSEED_UNAVAILABLE, "the store is not open yet: %s",
                    membership_problem(member));

    member->upgrade_now = true;
    return request_park(request, &engine->early, why);
}
