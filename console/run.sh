#!/bin/sh
# `make run`: start a daemon on its defaults, open the console, and stop the daemon afterwards.
set -eu
bin=$1
unset PKSEED_ENDPOINT

if ! "$bin/pkseed" --timeout 300 ping >/dev/null 2>&1; then
    log=$(mktemp)
    "$bin/pkseedd" 2>"$log" &
    daemon=$!
    trap 'kill "$daemon" 2>/dev/null; wait "$daemon" || true; rm -f "$log"' EXIT
    trap 'exit 130' INT TERM HUP
    until "$bin/pkseed" --timeout 300 ping >/dev/null 2>&1; do
        if ! kill -0 "$daemon" 2>/dev/null; then
            cat "$log" >&2
            trap 'rm -f "$log"' EXIT
            exit 1
        fi
    done
fi

if [ -t 0 ] && [ -t 1 ]; then
    "$bin/pkseed"
else
    id=$("$bin/pkseed" id)
    serial=$("$bin/pkseed" serial demo)
    code=$("$bin/pkseed" code demo --rule '2|2|2')
    printf 'snowflake   %s\nserial      %s\ngrade code  %s\n' "$id" "$serial" "$code"
fi
