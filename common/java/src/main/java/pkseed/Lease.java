package pkseed;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Hands out a cached serial from a range in this process's memory. Threads may share it. */
public final class Lease {
    private final Supplier<Reply> fetch;
    private final ReentrantLock refilling = new ReentrantLock();
    private final Queue<Range> spare = new ArrayDeque<>();
    private volatile Range current = new Range(0, 0, null);
    private volatile PkseedException failure; // of the last refill that failed

    Lease(Supplier<Reply> fetch) {
        this.fetch = fetch;
    }

    /** The next number. It takes no lock while the range lasts. */
    public long number() {
        while (true) {
            Range range = current;
            long place = range.taken.getAndIncrement();
            if (place < range.count) {
                return range.first + place;
            }

            replace(range);
        }
    }

    /** The next number, as its type prints it. */
    public String value() {
        while (true) {
            Range range = current;
            long place = range.taken.getAndIncrement();
            if (place < range.count) {
                return range.print(range.first + place);
            }

            replace(range);
        }
    }

    private void replace(Range usedUp) {
        PkseedException known = failure;
        refilling.lock();
        try {
            if (current != usedUp) {
                return;
            }

            // Or each thread that waited would then wait a deadline of its own.
            if (failure != known) {
                throw failure;
            }

            if (spare.isEmpty()) {
                addRanges(fetch.get());
            }
            current = spare.remove();
        } catch (PkseedException refused) {
            failure = refused;
            throw refused;
        } finally {
            refilling.unlock();
        }
    }

    private void addRanges(Reply reply) {
        Form form = new Form(reply.text("prefix"), (int) reply.number("width"), reply.text("suffix"));
        for (Reply range : reply.parts("ranges")) {
            long first = range.number("first");
            spare.add(new Range(first, range.number("last") - first + 1, form));
        }
    }

    private static final class Form {
        private final String prefix;
        private final int width;
        private final String suffix;

        Form(String prefix, int width, String suffix) {
            this.prefix = prefix;
            this.width = width;
            this.suffix = suffix;
        }
    }

    /** It counts from 0, so that the count cannot overflow at the top of 64 bits. */
    private static final class Range {
        private final AtomicLong taken = new AtomicLong();
        private final long first;
        private final long count;
        private final Form form;

        Range(long first, long count, Form form) {
            this.first = first;
            this.count = count;
            this.form = form;
        }

        String print(long number) {
            String digits = Long.toString(number);
            return form.prefix + "0".repeat(Math.max(form.width - digits.length(), 0)) + digits + form.suffix;
        }
    }
}
