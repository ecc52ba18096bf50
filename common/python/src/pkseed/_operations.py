# Made by `make reference` from common/protocol/operations.c. Do not edit.
import abc
from collections.abc import Mapping
from typing import Any, Optional

from ._call import Day, Key, Reply


class Operations(abc.ABC):
    @abc.abstractmethod
    def call(self, op: str, /, **fields: Any) -> Reply:
        ...

    def id(self, *, layout: Optional[str] = None, fields: Optional[Mapping[str, int]] = None) -> int:
        """Issue snowflake IDs, one at a time."""
        reply = self.call("id", layout=layout, fields=fields)
        return int(reply["ids"][0])

    def id_batch(self, count: int, *, layout: Optional[str] = None,
                 fields: Optional[Mapping[str, int]] = None) -> list[int]:
        """Issue snowflake IDs, all or none."""
        reply = self.call("id", count=count, layout=layout, fields=fields)
        return [int(each) for each in reply["ids"]]

    def serial(self, type: str, *, width: Optional[int] = None, scope: Optional[str] = None, date: Optional[Day] = None,
               key: Optional[Key] = None) -> str:
        """Issue serial numbers, one at a time."""
        reply = self.call("serial", type=type, width=width, scope=scope, date=date, key=key)
        return str(reply["ids"][0])

    def serial_batch(self, type: str, count: int, *, width: Optional[int] = None, scope: Optional[str] = None,
                     date: Optional[Day] = None, key: Optional[Key] = None) -> list[str]:
        """Issue serial numbers, all or none."""
        reply = self.call("serial", type=type, count=count, width=width, scope=scope, date=date, key=key)
        return [str(each) for each in reply["ids"]]

    def code(self, type: str, *, rule: Optional[str] = None, parent: Optional[str] = None, key: Optional[Key] = None,
             scope: Optional[str] = None, label: Optional[str] = None) -> str:
        """Issue grade codes, one at a time."""
        reply = self.call("code", type=type, rule=rule, parent=parent, key=key, scope=scope, label=label)
        return str(reply["ids"][0])

    def code_batch(self, type: str, count: int, *, rule: Optional[str] = None, parent: Optional[str] = None,
                   key: Optional[Key] = None, scope: Optional[str] = None, label: Optional[str] = None) -> list[str]:
        """Issue grade codes, all or none."""
        reply = self.call("code", type=type, count=count, rule=rule, parent=parent, key=key, scope=scope, label=label)
        return [str(each) for each in reply["ids"]]

    def ping(self) -> Reply:
        """See that the daemon answers."""
        return self.call("ping")

    def decode(self, id: str, *, layout: Optional[str] = None) -> Reply:
        """Split a snowflake ID into its fields."""
        return self.call("decode", id=id, layout=layout)

    def serial_lease(self, type: str, *, count: Optional[int] = None, width: Optional[int] = None,
                     scope: Optional[str] = None, date: Optional[Day] = None) -> Reply:
        """Take ranges of a cached serial."""
        return self.call("serial.lease", type=type, count=count, width=width, scope=scope, date=date)

    def code_claim(self, type: str, code: str, *, rule: Optional[str] = None, scope: Optional[str] = None,
                   label: Optional[str] = None, key: Optional[Key] = None) -> str:
        """Take one particular grade code."""
        reply = self.call("code.claim", type=type, code=code, rule=rule, scope=scope, label=label, key=key)
        return str(reply["ids"][0])

    def code_explain(self, type: str, code: str, *, rule: Optional[str] = None, scope: Optional[str] = None) -> Reply:
        """Show a code's level, ancestors and children left."""
        return self.call("code.explain", type=type, code=code, rule=rule, scope=scope)

    def code_children(self, type: str, *, rule: Optional[str] = None, parent: Optional[str] = None,
                      scope: Optional[str] = None, offset: Optional[int] = None, limit: Optional[int] = None) -> Reply:
        """List the codes under a parent."""
        return self.call("code.children", type=type, rule=rule, parent=parent, scope=scope, offset=offset, limit=limit)

    def code_find(self, type: str, text: str, *, scope: Optional[str] = None, all_scopes: Optional[bool] = None,
                  offset: Optional[int] = None, limit: Optional[int] = None) -> Reply:
        """Find codes by their label or a part of the code."""
        return self.call("code.find", type=type, text=text, scope=scope, all_scopes=all_scopes, offset=offset,
                         limit=limit)

    def code_label(self, type: str, code: str, label: str, *, scope: Optional[str] = None) -> Reply:
        """Rename a code."""
        return self.call("code.label", type=type, code=code, label=label, scope=scope)

    def code_retire(self, type: str, code: str, *, scope: Optional[str] = None) -> Reply:
        """Retire a code and all under it."""
        return self.call("code.retire", type=type, code=code, scope=scope)

    def code_restore(self, type: str, code: str, *, scope: Optional[str] = None) -> Reply:
        """Bring a retired code back."""
        return self.call("code.restore", type=type, code=code, scope=scope)

    def code_move(self, type: str, code: str, *, parent: Optional[str] = None, scope: Optional[str] = None,
                  key: Optional[Key] = None, dry_run: Optional[bool] = None) -> Reply:
        """Give a subtree new codes under another parent."""
        return self.call("code.move", type=type, code=code, parent=parent, scope=scope, key=key, dry_run=dry_run)

    def code_export(self, type: str, *, scope: Optional[str] = None, after: Optional[str] = None) -> Reply:
        """Print a registered tree as CSV."""
        return self.call("code.export", type=type, scope=scope, after=after)

    def serial_define(self, type: str, *, format: Optional[str] = None, zone: Optional[str] = None,
                      mode: Optional[str] = None, start: Optional[int] = None, step: Optional[int] = None,
                      max_step: Optional[int] = None, reset: Optional[str] = None, fiscal_start: Optional[str] = None,
                      unique: Optional[str] = None, ordered: Optional[bool] = None, days_back: Optional[int] = None,
                      days_ahead: Optional[int] = None, scramble: Optional[bool] = None,
                      day_starts: Optional[str] = None, ranges: Optional[bool] = None,
                      known_scopes: Optional[bool] = None, exact_scopes: Optional[bool] = None,
                      scope: Optional[str] = None, effective: Optional[Day] = None) -> Reply:
        """Set a serial type's format and mode."""
        return self.call("serial.define", type=type, format=format, zone=zone, mode=mode, start=start, step=step,
                         max_step=max_step, reset=reset, fiscal_start=fiscal_start, unique=unique, ordered=ordered,
                         days_back=days_back, days_ahead=days_ahead, scramble=scramble, day_starts=day_starts,
                         ranges=ranges, known_scopes=known_scopes, exact_scopes=exact_scopes, scope=scope,
                         effective=effective)

    def scope_add(self, scope: str) -> Reply:
        """Make a tenant known."""
        return self.call("scope.add", scope=scope)

    def scope_show(self, scope: str) -> Reply:
        """Show a tenant's series and trees."""
        return self.call("scope.show", scope=scope)

    def range_add(self, type: str, first: int, last: int, reference: str, *, scope: Optional[str] = None,
                  valid_from: Optional[Day] = None, valid_until: Optional[Day] = None) -> Reply:
        """Enter a range of numbers that was granted."""
        return self.call("range.add", type=type, first=first, last=last, reference=reference, scope=scope,
                         valid_from=valid_from, valid_until=valid_until)

    def serial_skip(self, type: str, next: str, reason: str, *, confirm: Optional[str] = None,
                    scope: Optional[str] = None) -> Reply:
        """Have a gapless series go on at a higher number."""
        return self.call("serial.skip", type=type, next=next, reason=reason, confirm=confirm, scope=scope)

    def serial_void(self, type: str, reason: str, *, value: Optional[str] = None, scope: Optional[str] = None,
                    key: Optional[Key] = None, to: Optional[str] = None, dry_run: Optional[bool] = None) -> Reply:
        """Mark gapless numbers as void."""
        return self.call("serial.void", type=type, reason=reason, value=value, scope=scope, key=key, to=to,
                         dry_run=dry_run)

    def serial_unvoid(self, type: str, reason: str, *, value: Optional[str] = None, scope: Optional[str] = None,
                      key: Optional[Key] = None, to: Optional[str] = None, dry_run: Optional[bool] = None) -> Reply:
        """Give void numbers back to their keys."""
        return self.call("serial.unvoid", type=type, reason=reason, value=value, scope=scope, key=key, to=to,
                         dry_run=dry_run)

    def serial_audit(self, type: str, *, scope: Optional[str] = None, date: Optional[Day] = None,
                     period: Optional[str] = None, from_: Optional[Day] = None, to: Optional[Day] = None,
                     by_counter: Optional[bool] = None, counter: Optional[str] = None, after: Optional[int] = None,
                     limit: Optional[int] = None) -> Reply:
        """Account for every number of a gapless type."""
        return self.call("serial.audit", type=type, scope=scope, date=date, period=period, to=to, by_counter=by_counter,
                         counter=counter, after=after, limit=limit, **{"from": from_})

    def serial_peek(self, type: str, *, scope: Optional[str] = None, date: Optional[Day] = None,
                    width: Optional[int] = None) -> Reply:
        """Show the next serial, without taking it."""
        return self.call("serial.peek", type=type, scope=scope, date=date, width=width)

    def serial_lookup(self, type: str, *, value: Optional[str] = None, key: Optional[Key] = None,
                      scope: Optional[str] = None, offset: Optional[int] = None, limit: Optional[int] = None) -> Reply:
        """Find a serial in the ledger, by its value or its key."""
        return self.call("serial.lookup", type=type, value=value, key=key, scope=scope, offset=offset, limit=limit)

    def serial_close(self, type: str, before: Day, *, scope: Optional[str] = None, exempt: Optional[bool] = None,
                     confirm: Optional[str] = None) -> Reply:
        """Stop issuing and voiding on earlier dates."""
        return self.call("serial.close", type=type, before=before, scope=scope, exempt=exempt, confirm=confirm)

    def serial_last(self, type: str) -> Reply:
        """Show a number no lower than any of a plain type's."""
        return self.call("serial.last", type=type)

    def serial_start(self, type: str, after: int) -> Reply:
        """Have a plain type go on after a number."""
        return self.call("serial.start", type=type, after=after)

    def seeds(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
              limit: Optional[int] = None, grouped: Optional[bool] = None, within: Optional[str] = None,
              all: Optional[bool] = None, sort: Optional[str] = None, after: Optional[str] = None) -> Reply:
        """List the rows of pk_seed."""
        return self.call("seeds", filter=filter, reverse=reverse, offset=offset, limit=limit, grouped=grouped,
                         within=within, all=all, sort=sort, after=after)

    def segments(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
                 limit: Optional[int] = None, grouped: Optional[bool] = None, within: Optional[str] = None,
                 all: Optional[bool] = None, sort: Optional[str] = None) -> Reply:
        """List the segments in this daemon's memory."""
        return self.call("segments", filter=filter, reverse=reverse, offset=offset, limit=limit, grouped=grouped,
                         within=within, all=all, sort=sort)

    def rules(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
              limit: Optional[int] = None, all: Optional[bool] = None) -> Reply:
        """List the defined rules."""
        return self.call("rules", filter=filter, reverse=reverse, offset=offset, limit=limit, all=all)

    def serials(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
                limit: Optional[int] = None, all: Optional[bool] = None) -> Reply:
        """List the defined serial types."""
        return self.call("serials", filter=filter, reverse=reverse, offset=offset, limit=limit, all=all)

    def layouts(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
                limit: Optional[int] = None) -> Reply:
        """List the snowflake layouts."""
        return self.call("layouts", filter=filter, reverse=reverse, offset=offset, limit=limit)

    def closings(self, *, type: Optional[str] = None, scope: Optional[str] = None, filter: Optional[str] = None,
                 reverse: Optional[bool] = None, offset: Optional[int] = None, limit: Optional[int] = None) -> Reply:
        """List how far types and scopes are closed."""
        return self.call("closings", type=type, scope=scope, filter=filter, reverse=reverse, offset=offset, limit=limit)

    def scopes(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
               limit: Optional[int] = None) -> Reply:
        """List the tenants."""
        return self.call("scopes", filter=filter, reverse=reverse, offset=offset, limit=limit)

    def scope_serials(self, *, type: Optional[str] = None, scope: Optional[str] = None, filter: Optional[str] = None,
                      reverse: Optional[bool] = None, offset: Optional[int] = None,
                      limit: Optional[int] = None) -> Reply:
        """List the tenants' own definitions."""
        return self.call("scope.serials", type=type, scope=scope, filter=filter, reverse=reverse, offset=offset,
                         limit=limit)

    def ranges(self, *, type: Optional[str] = None, scope: Optional[str] = None, filter: Optional[str] = None,
               reverse: Optional[bool] = None, offset: Optional[int] = None, limit: Optional[int] = None) -> Reply:
        """List the granted ranges, and what is left of each."""
        return self.call("ranges", type=type, scope=scope, filter=filter, reverse=reverse, offset=offset, limit=limit)

    def daemons(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
                limit: Optional[int] = None) -> Reply:
        """List the daemons on this store."""
        return self.call("daemons", filter=filter, reverse=reverse, offset=offset, limit=limit)

    def log(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
            limit: Optional[int] = None) -> Reply:
        """List administrative changes, newest first."""
        return self.call("log", filter=filter, reverse=reverse, offset=offset, limit=limit)

    def events(self, *, filter: Optional[str] = None, reverse: Optional[bool] = None, offset: Optional[int] = None,
               limit: Optional[int] = None) -> Reply:
        """List this daemon's recent events."""
        return self.call("events", filter=filter, reverse=reverse, offset=offset, limit=limit)

    def status(self) -> Reply:
        """Show health and alerts."""
        return self.call("status")

    def stats(self) -> Reply:
        """Show totals; --json adds the last two minutes."""
        return self.call("stats")

    def doctor(self) -> Reply:
        """Check the store's settings, schema, privileges and clock."""
        return self.call("doctor")
