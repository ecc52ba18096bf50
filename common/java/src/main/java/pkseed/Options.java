// Made by `make reference` from common/protocol/operations.c. Do not edit.
package pkseed;

import java.time.LocalDate;
import java.util.Map;

/** A request's optional fields. It never changes: each method returns a copy. */
public final class Options {
    private final Fields fields;

    /** With nothing set. */
    public Options() {
        this(Fields.NONE);
    }

    private Options(Fields fields) {
        this.fields = fields;
    }

    Fields fields() {
        return fields;
    }

    /** Sets any field by its name in the protocol. Null takes it out. */
    public Options with(String name, Object value) {
        return new Options(fields.with(name, value));
    }

    /** A copy that has {@code after}. */
    public Options after(String value) {
        return with("after", value);
    }

    /** A copy that has {@code after}. */
    public Options after(long value) {
        return with("after", value);
    }

    /** A copy that has {@code all}. */
    public Options all(boolean value) {
        return with("all", value);
    }

    /** A copy that has {@code all_scopes}. */
    public Options allScopes(boolean value) {
        return with("all_scopes", value);
    }

    /** A copy that has {@code by_counter}. */
    public Options byCounter(boolean value) {
        return with("by_counter", value);
    }

    /** A copy that has {@code confirm}. */
    public Options confirm(String value) {
        return with("confirm", value);
    }

    /** A copy that has {@code count}. */
    public Options count(long value) {
        return with("count", value);
    }

    /** A copy that has {@code counter}. */
    public Options counter(String value) {
        return with("counter", value);
    }

    /** A copy that has {@code date}. */
    public Options date(LocalDate value) {
        return with("date", value);
    }

    /** A copy that has {@code date}. */
    public Options date(String value) {
        return with("date", value);
    }

    /** A copy that has {@code day_starts}. */
    public Options dayStarts(String value) {
        return with("day_starts", value);
    }

    /** A copy that has {@code days_ahead}. */
    public Options daysAhead(long value) {
        return with("days_ahead", value);
    }

    /** A copy that has {@code days_back}. */
    public Options daysBack(long value) {
        return with("days_back", value);
    }

    /** A copy that has {@code dry_run}. */
    public Options dryRun(boolean value) {
        return with("dry_run", value);
    }

    /** A copy that has {@code effective}. */
    public Options effective(LocalDate value) {
        return with("effective", value);
    }

    /** A copy that has {@code effective}. */
    public Options effective(String value) {
        return with("effective", value);
    }

    /** A copy that has {@code exact_scopes}. */
    public Options exactScopes(boolean value) {
        return with("exact_scopes", value);
    }

    /** A copy that has {@code exempt}. */
    public Options exempt(boolean value) {
        return with("exempt", value);
    }

    /** A copy that has {@code fields}. */
    public Options fields(Map<String, Long> value) {
        return with("fields", value);
    }

    /** A copy that has {@code filter}. */
    public Options filter(String value) {
        return with("filter", value);
    }

    /** A copy that has {@code fiscal_start}. */
    public Options fiscalStart(String value) {
        return with("fiscal_start", value);
    }

    /** A copy that has {@code format}. */
    public Options format(String value) {
        return with("format", value);
    }

    /** A copy that has {@code from}. */
    public Options from(LocalDate value) {
        return with("from", value);
    }

    /** A copy that has {@code from}. */
    public Options from(String value) {
        return with("from", value);
    }

    /** A copy that has {@code grouped}. */
    public Options grouped(boolean value) {
        return with("grouped", value);
    }

    /** A copy that has {@code key}. */
    public Options key(String value) {
        return with("key", value);
    }

    /** A copy that has {@code known_scopes}. */
    public Options knownScopes(boolean value) {
        return with("known_scopes", value);
    }

    /** A copy that has {@code label}. */
    public Options label(String value) {
        return with("label", value);
    }

    /** A copy that has {@code layout}. */
    public Options layout(String value) {
        return with("layout", value);
    }

    /** A copy that has {@code limit}. */
    public Options limit(long value) {
        return with("limit", value);
    }

    /** A copy that has {@code max_step}. */
    public Options maxStep(long value) {
        return with("max_step", value);
    }

    /** A copy that has {@code mode}. */
    public Options mode(String value) {
        return with("mode", value);
    }

    /** A copy that has {@code offset}. */
    public Options offset(long value) {
        return with("offset", value);
    }

    /** A copy that has {@code ordered}. */
    public Options ordered(boolean value) {
        return with("ordered", value);
    }

    /** A copy that has {@code parent}. */
    public Options parent(String value) {
        return with("parent", value);
    }

    /** A copy that has {@code period}. */
    public Options period(String value) {
        return with("period", value);
    }

    /** A copy that has {@code ranges}. */
    public Options ranges(boolean value) {
        return with("ranges", value);
    }

    /** A copy that has {@code reset}. */
    public Options reset(String value) {
        return with("reset", value);
    }

    /** A copy that has {@code reverse}. */
    public Options reverse(boolean value) {
        return with("reverse", value);
    }

    /** A copy that has {@code rule}. */
    public Options rule(String value) {
        return with("rule", value);
    }

    /** A copy that has {@code scope}. */
    public Options scope(String value) {
        return with("scope", value);
    }

    /** A copy that has {@code scramble}. */
    public Options scramble(boolean value) {
        return with("scramble", value);
    }

    /** A copy that has {@code sort}. */
    public Options sort(String value) {
        return with("sort", value);
    }

    /** A copy that has {@code start}. */
    public Options start(long value) {
        return with("start", value);
    }

    /** A copy that has {@code step}. */
    public Options step(long value) {
        return with("step", value);
    }

    /** A copy that has {@code to}. */
    public Options to(LocalDate value) {
        return with("to", value);
    }

    /** A copy that has {@code to}. */
    public Options to(String value) {
        return with("to", value);
    }

    /** A copy that has {@code type}. */
    public Options type(String value) {
        return with("type", value);
    }

    /** A copy that has {@code unique}. */
    public Options unique(String value) {
        return with("unique", value);
    }

    /** A copy that has {@code valid_from}. */
    public Options validFrom(LocalDate value) {
        return with("valid_from", value);
    }

    /** A copy that has {@code valid_from}. */
    public Options validFrom(String value) {
        return with("valid_from", value);
    }

    /** A copy that has {@code valid_until}. */
    public Options validUntil(LocalDate value) {
        return with("valid_until", value);
    }

    /** A copy that has {@code valid_until}. */
    public Options validUntil(String value) {
        return with("valid_until", value);
    }

    /** A copy that has {@code value}. */
    public Options value(String value) {
        return with("value", value);
    }

    /** A copy that has {@code width}. */
    public Options width(long value) {
        return with("width", value);
    }

    /** A copy that has {@code within}. */
    public Options within(String value) {
        return with("within", value);
    }

    /** A copy that has {@code zone}. */
    public Options zone(String value) {
        return with("zone", value);
    }
}
