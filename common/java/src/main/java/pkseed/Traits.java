// Made by `make reference` from common/protocol/operations.c. Do not edit.
package pkseed;

import java.util.Set;

/** Which operations may be sent again, take a retry's key, or may be slow. */
final class Traits {
    static final Set<String> REPEATABLE = Set.of("id", "serial", "code", "ping", "decode", "serial.lease",
            "code.explain", "code.children", "code.find", "code.export", "scope.show", "serial.audit", "serial.peek",
            "serial.lookup", "serial.last", "seeds", "segments", "rules", "serials", "layouts", "closings", "scopes",
            "scope.serials", "ranges", "daemons", "log", "events", "status", "stats", "doctor");
    static final Set<String> KEYED = Set.of("serial", "code", "code.claim", "code.move");
    static final Set<String> SLOW = Set.of("code.find", "code.retire", "code.restore", "code.move", "serial.audit",
            "serial.close");

    private Traits() {
    }
}
