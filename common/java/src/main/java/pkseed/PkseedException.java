package pkseed;

import java.util.List;

/** A class for each of the protocol's errors, and for three that arise in the client. */
public class PkseedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String code;
    private final boolean retry;

    PkseedException(String code, boolean retry, String message) {
        super(message);
        this.code = code;
        this.retry = retry;
    }

    /** The protocol's name for it. */
    public String code() {
        return code;
    }

    /** Whether a later try may succeed. */
    public boolean allowsRetry() {
        return retry;
    }

    /** An error from a later release is a plain PkseedException, which is never retried. */
    static PkseedException of(String code, String message) {
        switch (code) {
            case "bad_request":
                return new BadRequest(message);
            case "bad_rule":
                return new BadRule(message);
            case "bad_parent":
                return new BadParent(message);
            case "last_level":
                return new LastLevel(message);
            case "exhausted":
                return new Exhausted(message);
            case "not_found":
                return new NotFound(message);
            case "conflict":
                return new Conflict(message);
            case "forbidden":
                return new Forbidden(message);
            case "store_rewound":
                return new StoreRewound(message);
            case "unavailable":
                return new Unavailable(message);
            case "busy":
                return new Busy(message);
            case "clock":
                return new Clock(message);
            default:
                return new PkseedException(code, false, message);
        }
    }

    /** A field is unknown, of the wrong kind, or past a limit. */
    public static final class BadRequest extends PkseedException {
        private static final long serialVersionUID = 1;

        BadRequest(String message) {
            super("bad_request", false, message);
        }
    }

    /** The rule of a grade code cannot be read. */
    public static final class BadRule extends PkseedException {
        private static final long serialVersionUID = 1;

        BadRule(String message) {
            super("bad_rule", false, message);
        }
    }

    /** The parent fits no level of the rule. */
    public static final class BadParent extends PkseedException {
        private static final long serialVersionUID = 1;

        BadParent(String message) {
            super("bad_parent", false, message);
        }
    }

    /** The parent is at the last level, so it can have no children. */
    public static final class LastLevel extends PkseedException {
        private static final long serialVersionUID = 1;

        LastLevel(String message) {
            super("last_level", false, message);
        }
    }

    /** No number is left. */
    public static final class Exhausted extends PkseedException {
        private static final long serialVersionUID = 1;

        Exhausted(String message) {
            super("exhausted", false, message);
        }
    }

    /** There is no such type, tenant, layout, parent or number. */
    public static final class NotFound extends PkseedException {
        private static final long serialVersionUID = 1;

        NotFound(String message) {
            super("not_found", false, message);
        }
    }

    /** The request clashes with what is stored. */
    public static final class Conflict extends PkseedException {
        private static final long serialVersionUID = 1;

        Conflict(String message) {
            super("conflict", false, message);
        }
    }

    /** The token is wrong, or lacks the right. */
    public static final class Forbidden extends PkseedException {
        private static final long serialVersionUID = 1;

        Forbidden(String message) {
            super("forbidden", false, message);
        }
    }

    /** The store has lost what was issued, and waits for an operator. */
    public static final class StoreRewound extends PkseedException {
        private static final long serialVersionUID = 1;

        StoreRewound(String message) {
            super("store_rewound", false, message);
        }
    }

    /** The store could not be used in time. A change may have been made all the same. */
    public static final class Unavailable extends PkseedException {
        private static final long serialVersionUID = 1;

        Unavailable(String message) {
            super("unavailable", true, message);
        }
    }

    /** The daemon has too much to do, and did nothing. */
    public static final class Busy extends PkseedException {
        private static final long serialVersionUID = 1;

        Busy(String message) {
            super("busy", true, message);
        }
    }

    /** The daemon's clock is too far back. */
    public static final class Clock extends PkseedException {
        private static final long serialVersionUID = 1;

        Clock(String message) {
            super("clock", true, message);
        }
    }

    /** No daemon took the request, so nothing was done. */
    public static final class Unreachable extends PkseedException {
        private static final long serialVersionUID = 1;

        Unreachable(String message) {
            super("unreachable", true, message);
        }
    }

    /** A daemon took the request, and the outcome is unknown. */
    public static final class NoReply extends PkseedException {
        private static final long serialVersionUID = 1;

        NoReply(String message) {
            super("no_reply", true, message);
        }
    }

    /** The key's number has been voided, and must not go on a document. */
    public static final class VoidNumber extends PkseedException {
        private static final long serialVersionUID = 1;

        private final String[] values;

        VoidNumber(List<String> values) {
            super("void", false, "this key's number has been voided: a new document needs a new key");
            this.values = values.toArray(new String[0]);
        }

        /** All of the key's numbers. */
        public List<String> values() {
            return List.of(values);
        }
    }
}
