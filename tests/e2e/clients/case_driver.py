"""One call of a Python client for test_cases.py. The first argument names the class."""
import asyncio
import inspect
import sys

import pkseed


def ask(client, op, name, key=None):
    if op == "id":
        return client.id(layout=name)
    if op == "serial":
        return client.serial(name, key=key)
    if op == "code":
        return client.code(name)
    return client.scope_add(name)


def main(kind, urls, token, deadline_ms, *words):
    try:
        value = ask(getattr(pkseed, kind)(urls, token=token, deadline=int(deadline_ms) / 1000), *words)
        if inspect.iscoroutine(value):
            value = asyncio.run(value)
        print("ok", "added" if isinstance(value, dict) else value)
    except pkseed.Error as error:
        print("error", error.code)


if __name__ == "__main__":
    main(*sys.argv[1:])
