package pkseed;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import javax.net.ssl.SSLContext;

/**
 * Asks one daemon after another, until a call's deadline. Make one, and let every thread share it.
 *
 * <p>A call that fails throws a {@link PkseedException}.
 */
public final class Client extends Operations {
    private final Endpoints endpoints;
    private final Transport transport;
    private final Duration deadline;

    private Client(Endpoints endpoints, Transport transport, Duration deadline) {
        this.endpoints = endpoints;
        this.transport = transport;
        this.deadline = deadline;
    }

    /** Each URL is a daemon's, such as {@code http://127.0.0.1:8080}. */
    public static Builder builder(String... urls) {
        return new Builder(List.of(urls));
    }

    /** A client that shares this one's connections, and gives each call that long. */
    public Client withDeadline(Duration allowed) {
        return new Client(endpoints, transport, checked(allowed));
    }

    @Override
    public Reply call(String op, Options fields) {
        try {
            return new Call(endpoints, deadline, op, fields.fields()).run(transport);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new PkseedException.NoReply("the thread was interrupted; the outcome is unknown");
        }
    }

    /** Takes {@code size} numbers of a cached type at a time. What is left when the process ends is skipped. */
    public Lease lease(String type, long size) {
        return lease(type, size, new Options());
    }

    /** Likewise, with a scope, a date or a width. */
    public Lease lease(String type, long size, Options options) {
        return new Lease(() -> serialLease(type, options.count(size)));
    }

    /**
     * Gives the key's number to {@code work}. If that fails, discards the draft, and then voids the number.
     *
     * @param options the key, and any scope and date
     * @param discardDraft deletes the draft unless it has a number, commits, and returns whether it deleted it. Only
     *     your database can settle that, since another worker or a commit that seemed to fail may have stored it.
     */
    public <T, E extends Exception> T gapless(String type, Options options, Callable<Boolean> discardDraft,
            Work<T, E> work) throws E {
        String number = serial(type, options);
        try {
            return work.store(number);
        } catch (Exception failure) {
            try {
                if (discardDraft.call()) {
                    Options which = new Options().value(number).with("scope", options.fields().get("scope"));
                    serialVoid(type, "abandoned by the application", which);
                }
            } catch (Exception notVoided) {
                failure.addSuppressed(notVoided);
            }
            throw failure;
        }
    }

    private static Duration checked(Duration allowed) {
        if (allowed.toMillis() < 1) {
            throw new IllegalArgumentException("the deadline must be at least a millisecond");
        }

        return allowed;
    }

    /**
     * What an application does with a gapless number.
     *
     * @param <T> what it returns
     * @param <E> what it may throw
     */
    @FunctionalInterface
    public interface Work<T, E extends Exception> {
        /** Puts the number on its document, and commits. */
        T store(String number) throws E;
    }

    /** A client's settings. */
    public static final class Builder {
        private static final Duration USUAL_DEADLINE = Duration.ofSeconds(5);

        private final List<String> urls;
        private String token;
        private SSLContext tls;
        private Duration deadline = USUAL_DEADLINE;

        private Builder(List<String> urls) {
            this.urls = urls;
        }

        /** Null or empty for none. */
        public Builder token(String given) {
            // One from a file ends in a line break.
            token = given == null || given.isBlank() ? null : given.strip();
            if (token != null && !token.matches("[!-~]+")) {
                throw new IllegalArgumentException(
                        "the token has a blank, a control character, or one that is not ASCII");
            }

            return this;
        }

        /** The longest that one call takes, with all of its retries. */
        public Builder deadline(Duration allowed) {
            deadline = checked(allowed);
            return this;
        }

        /** For endpoints whose certificate the system does not trust. */
        public Builder tls(SSLContext context) {
            tls = context;
            return this;
        }

        /** It connects with its first call. */
        public Client build() {
            Endpoints endpoints = new Endpoints(urls);
            return new Client(endpoints, new Transport(token, tls, Call.shareOf(deadline, endpoints)), deadline);
        }
    }
}
