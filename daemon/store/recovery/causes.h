/* What a daemon makes of a store that is not as it left it. This touches no store. */
#pragma once

#include "daemon/store/meta.h"

typedef struct {
    bool is_foreign;
    bool has_lost; /* a heartbeat or a change that this daemon has seen */

    server_facts now;
    server_facts recorded; /* by the store */
    server_facts visited;  /* by this daemon's last heartbeat; all 0 if it has had none */

    bool may_be_copy;        /* see replication_facts */
    bool switch_is_lossless; /* within one group, or as the operator vouches */
    bool awaits_recovery;    /* this daemon last saw the store waiting for `pkseed recover` */
    bool has_other_writers;  /* which cannot check in */
} freeze_evidence;

freeze_kind causes_judge(const freeze_evidence *seen);
