// Made by `make reference` from common/protocol/operations.c. Do not edit.
package pkseed;

import java.util.List;

/** Every operation that an application may use. */
public abstract class Operations {
    Operations() {
    }

    /** Sends any operation of the protocol, and returns its whole reply. */
    public abstract Reply call(String op, Options fields);

    private String takeOne(String op, Options fields) {
        if (fields.fields().get("count") != null) {
            throw new IllegalArgumentException("this method returns one value, so it takes no count");
        }

        return call(op, fields).texts("ids").get(0);
    }

    /** Issue snowflake IDs, one at a time. */
    public final long id() {
        return id(new Options());
    }

    /** Likewise, with any of: layout, fields. */
    public final long id(Options options) {
        return Long.parseLong(takeOne("id", options));
    }

    /** Issue snowflake IDs, all or none. */
    public final long[] idBatch(long count) {
        return idBatch(count, new Options());
    }

    /** Likewise, with any of: layout, fields. */
    public final long[] idBatch(long count, Options options) {
        Options fields = options.with("count", count);
        return call("id", fields).texts("ids").stream().mapToLong(Long::parseLong).toArray();
    }

    /** Issue serial numbers, one at a time. */
    public final String serial(String type) {
        return serial(type, new Options());
    }

    /** Likewise, with any of: width, scope, date, key. */
    public final String serial(String type, Options options) {
        Options fields = options.with("type", type);
        return takeOne("serial", fields);
    }

    /** Issue serial numbers, all or none. */
    public final List<String> serialBatch(String type, long count) {
        return serialBatch(type, count, new Options());
    }

    /** Likewise, with any of: width, scope, date, key. */
    public final List<String> serialBatch(String type, long count, Options options) {
        Options fields = options.with("type", type).with("count", count);
        return call("serial", fields).texts("ids");
    }

    /** Issue grade codes, one at a time. */
    public final String code(String type) {
        return code(type, new Options());
    }

    /** Likewise, with any of: rule, parent, key, scope, label. */
    public final String code(String type, Options options) {
        Options fields = options.with("type", type);
        return takeOne("code", fields);
    }

    /** Issue grade codes, all or none. */
    public final List<String> codeBatch(String type, long count) {
        return codeBatch(type, count, new Options());
    }

    /** Likewise, with any of: rule, parent, key, scope, label. */
    public final List<String> codeBatch(String type, long count, Options options) {
        Options fields = options.with("type", type).with("count", count);
        return call("code", fields).texts("ids");
    }

    /** See that the daemon answers. */
    public final Reply ping() {
        return call("ping", new Options());
    }

    /** Split a snowflake ID into its fields. */
    public final Reply decode(String id) {
        return decode(id, new Options());
    }

    /** Likewise, with any of: layout. */
    public final Reply decode(String id, Options options) {
        Options fields = options.with("id", id);
        return call("decode", fields);
    }

    /** Take ranges of a cached serial. */
    public final Reply serialLease(String type) {
        return serialLease(type, new Options());
    }

    /** Likewise, with any of: count, width, scope, date. */
    public final Reply serialLease(String type, Options options) {
        Options fields = options.with("type", type);
        return call("serial.lease", fields);
    }

    /** Take one particular grade code. */
    public final String codeClaim(String type, String code) {
        return codeClaim(type, code, new Options());
    }

    /** Likewise, with any of: rule, scope, label, key. */
    public final String codeClaim(String type, String code, Options options) {
        Options fields = options.with("type", type).with("code", code);
        return takeOne("code.claim", fields);
    }

    /** Show a code's level, ancestors and children left. */
    public final Reply codeExplain(String type, String code) {
        return codeExplain(type, code, new Options());
    }

    /** Likewise, with any of: rule, scope. */
    public final Reply codeExplain(String type, String code, Options options) {
        Options fields = options.with("type", type).with("code", code);
        return call("code.explain", fields);
    }

    /** List the codes under a parent. */
    public final Reply codeChildren(String type) {
        return codeChildren(type, new Options());
    }

    /** Likewise, with any of: rule, parent, scope, offset, limit. */
    public final Reply codeChildren(String type, Options options) {
        Options fields = options.with("type", type);
        return call("code.children", fields);
    }

    /** Find codes by their label or a part of the code. */
    public final Reply codeFind(String type, String text) {
        return codeFind(type, text, new Options());
    }

    /** Likewise, with any of: scope, allScopes, offset, limit. */
    public final Reply codeFind(String type, String text, Options options) {
        Options fields = options.with("type", type).with("text", text);
        return call("code.find", fields);
    }

    /** Rename a code. */
    public final Reply codeLabel(String type, String code, String label) {
        return codeLabel(type, code, label, new Options());
    }

    /** Likewise, with any of: scope. */
    public final Reply codeLabel(String type, String code, String label, Options options) {
        Options fields = options.with("type", type).with("code", code).with("label", label);
        return call("code.label", fields);
    }

    /** Retire a code and all under it. */
    public final Reply codeRetire(String type, String code) {
        return codeRetire(type, code, new Options());
    }

    /** Likewise, with any of: scope. */
    public final Reply codeRetire(String type, String code, Options options) {
        Options fields = options.with("type", type).with("code", code);
        return call("code.retire", fields);
    }

    /** Bring a retired code back. */
    public final Reply codeRestore(String type, String code) {
        return codeRestore(type, code, new Options());
    }

    /** Likewise, with any of: scope. */
    public final Reply codeRestore(String type, String code, Options options) {
        Options fields = options.with("type", type).with("code", code);
        return call("code.restore", fields);
    }

    /** Give a subtree new codes under another parent. */
    public final Reply codeMove(String type, String code) {
        return codeMove(type, code, new Options());
    }

    /** Likewise, with any of: parent, scope, key, dryRun. */
    public final Reply codeMove(String type, String code, Options options) {
        Options fields = options.with("type", type).with("code", code);
        return call("code.move", fields);
    }

    /** Print a registered tree as CSV. */
    public final Reply codeExport(String type) {
        return codeExport(type, new Options());
    }

    /** Likewise, with any of: scope, after. */
    public final Reply codeExport(String type, Options options) {
        Options fields = options.with("type", type);
        return call("code.export", fields);
    }

    /** Set a serial type's format and mode. */
    public final Reply serialDefine(String type) {
        return serialDefine(type, new Options());
    }

    /** Likewise, with any of: format, zone, mode, start, step, maxStep, reset, fiscalStart, unique, ordered, daysBack,
        daysAhead, scramble, dayStarts, ranges, knownScopes, exactScopes, scope, effective. */
    public final Reply serialDefine(String type, Options options) {
        Options fields = options.with("type", type);
        return call("serial.define", fields);
    }

    /** Make a tenant known. */
    public final Reply scopeAdd(String scope) {
        Options fields = new Options().with("scope", scope);
        return call("scope.add", fields);
    }

    /** Show a tenant's series and trees. */
    public final Reply scopeShow(String scope) {
        Options fields = new Options().with("scope", scope);
        return call("scope.show", fields);
    }

    /** Enter a range of numbers that was granted. */
    public final Reply rangeAdd(String type, long first, long last, String reference) {
        return rangeAdd(type, first, last, reference, new Options());
    }

    /** Likewise, with any of: scope, validFrom, validUntil. */
    public final Reply rangeAdd(String type, long first, long last, String reference, Options options) {
        Options fields = options.with("type", type)
                .with("first", first)
                .with("last", last)
                .with("reference", reference);
        return call("range.add", fields);
    }

    /** Have a gapless series go on at a higher number. */
    public final Reply serialSkip(String type, String next, String reason) {
        return serialSkip(type, next, reason, new Options());
    }

    /** Likewise, with any of: confirm, scope. */
    public final Reply serialSkip(String type, String next, String reason, Options options) {
        Options fields = options.with("type", type).with("next", next).with("reason", reason);
        return call("serial.skip", fields);
    }

    /** Mark gapless numbers as void. */
    public final Reply serialVoid(String type, String reason) {
        return serialVoid(type, reason, new Options());
    }

    /** Likewise, with any of: value, scope, key, to, dryRun. */
    public final Reply serialVoid(String type, String reason, Options options) {
        Options fields = options.with("type", type).with("reason", reason);
        return call("serial.void", fields);
    }

    /** Give void numbers back to their keys. */
    public final Reply serialUnvoid(String type, String reason) {
        return serialUnvoid(type, reason, new Options());
    }

    /** Likewise, with any of: value, scope, key, to, dryRun. */
    public final Reply serialUnvoid(String type, String reason, Options options) {
        Options fields = options.with("type", type).with("reason", reason);
        return call("serial.unvoid", fields);
    }

    /** Account for every number of a gapless type. */
    public final Reply serialAudit(String type) {
        return serialAudit(type, new Options());
    }

    /** Likewise, with any of: scope, date, period, from, to, byCounter, counter, after, limit. */
    public final Reply serialAudit(String type, Options options) {
        Options fields = options.with("type", type);
        return call("serial.audit", fields);
    }

    /** Show the next serial, without taking it. */
    public final Reply serialPeek(String type) {
        return serialPeek(type, new Options());
    }

    /** Likewise, with any of: scope, date, width. */
    public final Reply serialPeek(String type, Options options) {
        Options fields = options.with("type", type);
        return call("serial.peek", fields);
    }

    /** Find a serial in the ledger, by its value or its key. */
    public final Reply serialLookup(String type) {
        return serialLookup(type, new Options());
    }

    /** Likewise, with any of: value, key, scope, offset, limit. */
    public final Reply serialLookup(String type, Options options) {
        Options fields = options.with("type", type);
        return call("serial.lookup", fields);
    }

    /** Stop issuing and voiding on earlier dates. */
    public final Reply serialClose(String type, String before) {
        return serialClose(type, before, new Options());
    }

    /** Likewise, with any of: scope, exempt, confirm. */
    public final Reply serialClose(String type, String before, Options options) {
        Options fields = options.with("type", type).with("before", before);
        return call("serial.close", fields);
    }

    /** Show a number no lower than any of a plain type's. */
    public final Reply serialLast(String type) {
        Options fields = new Options().with("type", type);
        return call("serial.last", fields);
    }

    /** Have a plain type go on after a number. */
    public final Reply serialStart(String type, long after) {
        Options fields = new Options().with("type", type).with("after", after);
        return call("serial.start", fields);
    }

    /** List the rows of pk_seed. */
    public final Reply seeds() {
        return seeds(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit, grouped, within, all, sort, after. */
    public final Reply seeds(Options options) {
        return call("seeds", options);
    }

    /** List the segments in this daemon's memory. */
    public final Reply segments() {
        return segments(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit, grouped, within, all, sort. */
    public final Reply segments(Options options) {
        return call("segments", options);
    }

    /** List the defined rules. */
    public final Reply rules() {
        return rules(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit, all. */
    public final Reply rules(Options options) {
        return call("rules", options);
    }

    /** List the defined serial types. */
    public final Reply serials() {
        return serials(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit, all. */
    public final Reply serials(Options options) {
        return call("serials", options);
    }

    /** List the snowflake layouts. */
    public final Reply layouts() {
        return layouts(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit. */
    public final Reply layouts(Options options) {
        return call("layouts", options);
    }

    /** List how far types and scopes are closed. */
    public final Reply closings() {
        return closings(new Options());
    }

    /** Likewise, with any of: type, scope, filter, reverse, offset, limit. */
    public final Reply closings(Options options) {
        return call("closings", options);
    }

    /** List the tenants. */
    public final Reply scopes() {
        return scopes(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit. */
    public final Reply scopes(Options options) {
        return call("scopes", options);
    }

    /** List the tenants' own definitions. */
    public final Reply scopeSerials() {
        return scopeSerials(new Options());
    }

    /** Likewise, with any of: type, scope, filter, reverse, offset, limit. */
    public final Reply scopeSerials(Options options) {
        return call("scope.serials", options);
    }

    /** List the granted ranges, and what is left of each. */
    public final Reply ranges() {
        return ranges(new Options());
    }

    /** Likewise, with any of: type, scope, filter, reverse, offset, limit. */
    public final Reply ranges(Options options) {
        return call("ranges", options);
    }

    /** List the daemons on this store. */
    public final Reply daemons() {
        return daemons(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit. */
    public final Reply daemons(Options options) {
        return call("daemons", options);
    }

    /** List administrative changes, newest first. */
    public final Reply log() {
        return log(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit. */
    public final Reply log(Options options) {
        return call("log", options);
    }

    /** List this daemon's recent events. */
    public final Reply events() {
        return events(new Options());
    }

    /** Likewise, with any of: filter, reverse, offset, limit. */
    public final Reply events(Options options) {
        return call("events", options);
    }

    /** Show health and alerts. */
    public final Reply status() {
        return call("status", new Options());
    }

    /** Show totals; --json adds the last two minutes. */
    public final Reply stats() {
        return call("stats", new Options());
    }

    /** Check the store's settings, schema, privileges and clock. */
    public final Reply doctor() {
        return call("doctor", new Options());
    }
}
