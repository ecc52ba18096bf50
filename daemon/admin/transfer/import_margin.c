/* An export that was made under a recovery's margin. */
#include "daemon/admin/transfer/import_page.h"

/* A counter that is here may be one whose row the other store lost, and nothing says how far it
 * got. */
bool import_check_margin(task *task) {
    if (task->args->transfer.margin <= task->gate.state.margin || !seeds_any(task->store))
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "the export was made under a recovery's margin, and this store has counters of its "
                "own: import it into an empty store, or lift the margin and export again");
}
