"""What the tokens print, against independent implementations, and which definitions are safe."""
import datetime
import json
import re
import shlex

import pytest
from stdnum import damm, ean, luhn, verhoeff
from stdnum.iso7064 import mod_11_2, mod_97_10

from helpers import assert_unique, pipelined
from rig.common import ROOT


def on(daemon, name, *dates, **fields):
    return [daemon.one("serial", type=name, date=date, **fields) for date in dates]


def test_every_day_of_a_century_agrees_with_datetime(local):
    local.ok("serial.define", type="t", reset="never", fiscal_start="03-16", step=100000,
             format="{yyyy} {MM} {dd} {DDD} {week_year} {ww} {fy_start} {fy_end:2} {Q} {seq}")
    local.one("serial", type="t")
    days = [datetime.date(2001, 1, 1) + datetime.timedelta(n) for n in range(36525)]
    for first in range(0, len(days), 4000):
        some = days[first:first + 4000]
        for day, reply in zip(some, pipelined(local.endpoint, [
                {"op": "serial", "type": "t", "date": str(day)} for day in some])):
            year = day.year - (day < day.replace(month=3, day=16))
            quarter = sum(day >= datetime.date(year, month, 16) for month in (3, 6, 9, 12))
            printed = reply["ids"][0].rsplit(" ", 1)[0]
            assert printed == f"{day:%Y %m %d %j %G %V} {year} {(year + 1) % 100:02} {quarter}"


@pytest.mark.parametrize("name, check", [
    ("luhn", luhn.calc_check_digit), ("gs1", ean.calc_check_digit), ("damm", damm.calc_check_digit),
    ("verhoeff", verhoeff.calc_check_digit), ("mod11", mod_11_2.calc_check_digit),
    ("mod97", mod_97_10.calc_check_digits)])
def test_check_characters_agree_with_stdnum(local, name, check):
    local.ok("serial.define", type="t", format=f"A7-{{yyyy}}/{{scope}}/{{seq}}-9{{check:{name}}}Z1")
    for value in local.ids("serial", type="t", scope="x31", count=1500):
        size = 2 if name == "mod97" else 1
        given, wanted = value[-2 - size:-2], check(re.sub(r"\D", "", value[:-2 - size]))
        assert given == wanted or (name == "mod97" and (int(given) - int(wanted)) % 97 == 0 and "02" <= given <= "98")
    local.ok("serial.define", type="before", format=f"123{{check:{name}}}-{{seq:2}}")
    assert local.one("serial", type="before") == f"123{check('123')}-01"


def test_periods_follow_the_fiscal_year_and_reset(daemon):
    daemon.ok("serial.define", type="fy", format="{fy_start:2}-{fy_end:2}/{seq:4}", fiscal_start="04-01")
    assert on(daemon, "fy", "2025-03-31", "2025-04-01", "2025-03-31") == ["24-25/0001", "25-26/0001", "24-25/0002"]
    daemon.ok("serial.define", type="leap", format="F{fy_end}.{seq}", fiscal_start="03-01")
    assert on(daemon, "leap", "2024-02-29", "2024-03-01") == ["F2024.1", "F2025.1"]
    for reset, last in ("year", "2601-001"), ("never", "2601-003"):
        daemon.ok("serial.define", type=reset, format="{yy}{MM}-{seq:3}", reset=reset)
        assert on(daemon, reset, "2025-01-31", "2025-02-01", "2026-01-01") == ["2501-001", "2502-002", last]
    daemon.ok("serial.define", type="week", format="{week_year}W{ww}-{seq}")
    assert on(daemon, "week", "2024-12-30", "2021-01-01", "2025-01-05") == ["2025W01-1", "2020W53-1", "2025W01-2"]
    daemon.ok("serial.define", type="q", format="Q{yy}{MM}{dd}-{seq}", reset="quarter")
    assert on(daemon, "q", "2025-01-01", "2025-03-31", "2025-04-01") == ["Q250101-1", "Q250331-2", "Q250401-1"]
    assert "2000 to 2099" in daemon.refused("bad_request", "serial", type="q", date="2125-01-01")


def test_other_bases_count_to_their_end(local):
    for base, alphabet in ("base32", "0123456789ABCDEFGHJKMNPQRSTVWXYZ"), ("base36", "0123456789" + "".join(
            map(chr, range(65, 91)))):
        local.ok("serial.define", type=base, format=f"{{seq:2:{base}}}")
        wanted = [a + b for a in alphabet for b in alphabet][1:]
        assert local.ids("serial", type=base, count=len(wanted)) == wanted
        local.refused("exhausted", "serial", type=base)


@pytest.mark.parametrize("fields, says", [
    ({"format": "{yyyy}{seq:4}", "reset": "month"}, "starts again between"),
    ({"format": "{MM}{seq:4}", "reset": "month"}, "starts again between"),
    ({"format": "{yyyy}W{ww}{seq:4}", "reset": "week"}, "starts again between"),
    ({"format": "{yyyy}{MM}{seq:4}", "reset": "fiscal_year", "fiscal_start": "03-16"}, "starts again between"),
    ({"reset": "year"}, "starts again between"), ({"format": "{scope}{yy}{seq}"}, "vary in length"),
    ({"fiscal_start": "02-29"}, "every year has"), ({"reset": "hourly"}, "fiscal_year"),
    ({"format": "{seq}", "scramble": True}, "{seq:N}"), ({"ordered": True}, "strict or gapless"),
    ({"format": "{seq:4}", "scramble": True, "mode": "gapless"}, "gapless"),
    ({"format": "{seq:13:base36}"}, "1 to 12"), ({"format": "{seq:3}{check:crc}"}, "verhoeff"),
    ({"format": "A{check:luhn}{seq:3}"}, "there are none"), ({"format": "{seq:3:base32}{check:luhn}"}, "letters")])
def test_an_unsafe_definition_is_refused_and_says_how(local, fields, says):
    assert says in local.refused("bad_request", "serial.define", type="t", **fields)


def test_a_change_that_could_repeat_is_a_conflict(daemon):
    daemon.ok("serial.define", type="t", format="A{fy_start}{MM}-{seq:3}", fiscal_start="04-01", mode="strict")
    assert on(daemon, "t", "2025-05-01") == ["A202505-001"]
    for change in {"reset": "never"}, {"fiscal_start": "07-01"}, {"unique": "scope"}, {"scramble": True}, {
            "format": "A{fy_start}{MM}-{seq:3:base36}"}, {"format": "A{yyyy}{ww}-{seq}"}:
        daemon.refused("conflict", "serial.define", type="t", **change)
    daemon.ok("serial.define", type="t", zone="Asia/Tokyo", format="A{fy_start}{MM}-{seq}")
    assert on(daemon, "t", "2025-05-01") == ["A202505-2"]
    daemon.ok("serial.define", type="t", format="B{fy_start}{MM}-{seq}", reset="fiscal_year")
    daemon.refused("conflict", "serial.define", type="t", format="A{fy_start}{MM}-{seq}")


def test_two_types_that_print_alike_get_a_warning(local):
    assert "warnings" not in local.ok("serial.define", type="a", format="INV-{yyyy}-{seq:4}")
    assert "warnings" not in local.ok("serial.define", type="b", format="CRN-{yyyy}-{seq:4}")
    assert "the type 'a' could print" in local.command("define-serial", "c", "--format", "inv-{yy}{MM}-{seq}").stderr


def test_a_scrambled_type_keeps_its_key_to_itself(start, store, folder):
    daemon = start(store)
    defined = daemon.ok("serial.define", type="t", format="{yy}-{seq:3}{check:damm}", scramble=True, mode="strict")
    first = daemon.ids("serial", type="t", count=500, key="k", date="2025-01-01")
    assert first != sorted(first) and [v[3:6] for v in first[:9]] != [
        v[3:6] for v in daemon.ids("serial", type="t", count=9, date="2024-01-01")]
    daemon.ok("serial.define", type="t", scramble=False, format="P{seq}")
    assert daemon.ids("serial", type="t", count=500, key="k", date="2025-01-01") == first
    daemon.ok("serial.define", type="t", format="{yy}-{seq:3}{check:damm}", scramble=True)
    assert daemon.ok("serial.lookup", type="t", value=first[7])["key"] == "k"

    daemon.command("export", folder / "all")
    (key,) = set(re.findall(r"scramble_key\W+(\w{32})", (folder / "all").read_text()))
    assert key not in json.dumps([defined, daemon.ok("serials"), daemon.ok("log")]) + daemon.log()
    other = start(None)
    other.command("import", folder / "all")
    assert other.ids("serial", type="t", count=500, key="k", date="2025-01-01") == first
    assert_unique(first + other.ids("serial", type="t", count=499, date="2025-01-01"))
    other.refused("exhausted", "serial", type="t", date="2025-01-01")


def test_a_lease_is_refused_where_a_client_could_not_print_it(local):
    for n, fields in enumerate([{"format": "a{seq:4:base32}"}, {"format": "b{seq:4}{check:luhn}"},
                                {"format": "c{seq:4}", "scramble": True}]):
        local.ok("serial.define", type=str(n), **fields)
        assert "cannot print" in local.refused("conflict", "serial.lease", type=str(n))
    local.ok("serial.define", type="t", format="Q{Q}-{seq}", unique="scope")
    lease = local.ok("serial.lease", type="t", scope="a", date="2025-05-01", count=5)
    assert (lease["prefix"], lease["width"], lease["ranges"]) == ("Q2-", 1, [{"first": "1", "last": "5"}])


def test_a_date_may_be_a_time_or_null_and_is_bounded(local):
    local.ok("serial.define", type="t", format="{yyyy}{MM}{dd}-{seq}", zone="Asia/Shanghai", mode="strict", start=None)
    assert on(local, "t", "2025-02-25T16:00:00Z", "2025-02-25t10:59:59.123456789-05:00") == ["20250226-1", "20250225-1"]
    assert on(local, "t", "2025-03-01T01:00:00Z", "2025-03-01", key="k") == ["20250301-1"] * 2
    local.ok("serial.define", type="t", zone="America/Lima", days_back=30, days_ahead=2)
    assert on(local, "t", "2025-03-01T01:00:00Z", key="k") == ["20250301-1"]
    assert "offset" in local.refused("bad_request", "serial", type="t", date="2025-02-25T16:00:00")
    assert "days_ahead" in local.refused("bad_request", "serial", type="t", date="2962-02-25")
    assert "days_back" in local.refused("bad_request", "serial", type="t", date="2025-02-25")
    assert local.one("serial", type="t", date=None, scope=None, key=None, count=None).endswith("-1")
    assert "missing" in local.refused("bad_request", "serial", type=None)


def test_the_recipes_in_the_manual(local):
    recipes = re.findall(r"^\| [^|]+ \| `(--format [^`]+)` \| `([^`]+)`", (ROOT / "docs/serials.md").read_text(), re.M)
    assert len(recipes) == 5
    for n, (flags, wanted) in enumerate(recipes):
        local.command("define-serial", n, *shlex.split(flags))
        value = local.one("serial", type=str(n), date="2025-03-31" if re.search("{[fyw]", flags) else None,
                          scope="acme" if "scope" in flags else None, key="k" if "gapless" in flags else None)
        assert value == wanted or "--scramble" in flags and re.fullmatch(wanted[:8] + r"\d{6}", value)
