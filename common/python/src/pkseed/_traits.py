# Made by `make reference` from common/protocol/operations.c. Do not edit.
REPEATABLE = {"id", "serial", "code", "ping", "decode", "serial.lease", "code.explain", "code.children", "code.find",
              "code.export", "scope.show", "serial.audit", "serial.peek", "serial.lookup", "serial.last", "seeds",
              "segments", "rules", "serials", "layouts", "closings", "scopes", "scope.serials", "ranges", "daemons",
              "log", "events", "status", "stats", "doctor"}
KEYED = {"serial", "code", "code.claim", "code.move"}
SLOW = {"code.find", "code.retire", "code.restore", "code.move", "serial.audit", "serial.close"}
