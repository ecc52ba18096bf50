package pkseed;

import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** One call's way through the endpoints: what may be sent again, where to, and until when. */
final class Call {
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);
    private static final int DOUBLINGS = 10;

    private final Endpoints endpoints;
    private final String op;
    private final String body;
    private final boolean repeatable;
    private final long deadline;
    private final long share;

    private int endpoint;
    private int failures;
    private PkseedException outcome;

    Call(Endpoints endpoints, Duration allowed, String op, Fields fields) {
        this.endpoints = endpoints;
        this.op = op;
        body = withKey(op, fields).toJson();
        repeatable = Traits.REPEATABLE.contains(op) || Traits.KEYED.contains(op);

        endpoint = endpoints.current();
        deadline = System.nanoTime() + allowed.toNanos();
        share = shareOf(allowed, endpoints).toNanos();
    }

    /** A silent daemon may use only this much of the time, if there can be another try. */
    static Duration shareOf(Duration allowed, Endpoints endpoints) {
        return allowed.dividedBy(Math.max(endpoints.count(), 2));
    }

    private static Fields withKey(String op, Fields fields) {
        if (!Traits.KEYED.contains(op) || fields.get("key") != null) {
            return fields;
        }

        // A gapless number needs a key that outlives this call, so a serial's is marked as the client's own.
        return fields.with("serial".equals(op) ? "retry_key" : "key", UUID.randomUUID().toString());
    }

    Reply run(Transport transport) throws InterruptedException {
        while (true) {
            try {
                return transport.exchange(endpoints.address(endpoint, op), body, timeForAttempt());
            } catch (PkseedException failure) {
                TimeUnit.NANOSECONDS.sleep(pauseAfter(failure));
            }
        }
    }

    private long timeForAttempt() {
        long left = Math.max(deadline - System.nanoTime(), 1);
        if (!repeatable || Traits.SLOW.contains(op)) {
            return left;
        }

        return Math.min(left, share);
    }

    /** Throws the call's error if there is to be no other attempt. */
    private long pauseAfter(PkseedException failure) {
        if (!failure.allowsRetry()) {
            throw failure;
        }

        endpoint = endpoints.moveOnFrom(endpoint);
        boolean didNothing = failure instanceof PkseedException.Unreachable || failure instanceof PkseedException.Busy;
        if (!didNothing && !repeatable) {
            throw failure;
        }

        if (outcome == null || weight(failure) >= weight(outcome)) {
            outcome = failure;
        }

        failures++;
        long pause = pause();
        if (deadline - System.nanoTime() <= pause + FIRST_PAUSE) {
            throw outcome;
        }

        return pause;
    }

    /** None until every endpoint has had its turn. */
    private long pause() {
        if (failures % endpoints.count() != 0) {
            return 0;
        }

        int rounds = failures / endpoints.count();
        long longest = Math.min(FIRST_PAUSE << Math.min(rounds - 1, DOUBLINGS), LONGEST_PAUSE);
        return ThreadLocalRandom.current().nextLong(longest / 2, longest);
    }

    /** That an outcome is unknown must not be hidden by a later error that says nothing was done. */
    private static int weight(PkseedException failure) {
        if (failure instanceof PkseedException.Unreachable) {
            return 0;
        }

        return failure instanceof PkseedException.Busy || failure instanceof PkseedException.Clock ? 1 : 2;
    }
}
