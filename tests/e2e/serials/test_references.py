"""Payment references, eras, month names, letters, and widths that grow."""
import pytest
from stdnum import iso11649
from stdnum.ch import esr


def is_finnish(reference):
    """python3-stdnum has no Finnish reference, so this is the 7-3-1 rule itself."""
    weighted = sum(int(digit) * (7, 3, 1)[i % 3] for i, digit in enumerate(reversed(reference[:-1])))
    return (weighted + int(reference[-1])) % 10 == 0


@pytest.mark.parametrize("format, first, fields, expected", [
    ("RF{check:rf}{seq:12}", 539007547034, {}, ["RF18539007547034"]),
    ("{seq:26+}{check:mod10r}", 1, {}, ["000000000000000000000000011"]),
    ("{yyyy+543}/{seq:2+}", 99, {"date": "2025-03-01"}, ["2568/99", "2568/100"]),
    ("{seq:3+}{check:731}", 123456, {}, ["1234561", "1234574"]),
    ("{yy+543}{MMM}-{seq:3:letters}", 26, {"date": "2025-03-01"}, ["68MAR-AAZ", "68MAR-ABA"])])
def test_examples(local, format, first, fields, expected):
    local.ok("serial.define", type="t", format=format, start=first)
    assert local.ids("serial", type="t", count=len(expected), **fields) == expected


@pytest.mark.parametrize("format, scramble", [
    ("RF{check:rf}{scope}{seq:8}", False), ("RF{check:rf} {scope} {seq:2+} Z9", False),
    ("RF{check:rf}{scope}{seq:4:base36}", True), ("RF{check:rf}{scope}{seq:3:letters}", True)])
def test_rf_references_agree_with_stdnum(local, format, scramble):
    local.ok("serial.define", type="t", format=format, scramble=scramble)
    values = local.ids("serial", type="t", scope="Ab7", count=1500)

    assert len(set(values)) == 1500
    assert all(iso11649.is_valid(value) for value in values)


def test_swiss_references_agree_with_stdnum(local):
    local.ok("serial.define", type="t", format="210000{yyyy}{seq:16}{check:mod10r}")
    for value in local.ids("serial", type="t", count=1500):
        assert len(value) == 27 and esr.is_valid(value)


def test_a_finnish_reference_inside_an_rf_one(local):
    local.ok("serial.define", type="t", format="RF{check:rf}1{seq:2+}{check:731}")
    for value in local.ids("serial", type="t", count=1500):
        assert iso11649.is_valid(value) and is_finnish(value[4:])


@pytest.mark.parametrize("format", [
    "RF{check:rf}{yyyy}{seq:1+}{check:731}", "{yyyy-1911}{MMM}{seq:2:letters}", "{yy+543}{seq:24+}{check:mod10r}",
    "x" * 70 + "{check:rf}{yy}{seq:3}"], ids=["rf", "letters", "swiss", "far_rf"])
def test_values_are_replayed_looked_up_voided_and_continued(daemon, format):
    for name in "t", "moved":
        daemon.ok("serial.define", type=name, format=format, mode="gapless")
    request = {"type": "t", "key": "k", "count": 30, "date": "2010-12-31"}
    values = daemon.ids("serial", **request)

    daemon.ok("serial.continue", type="moved", last=values[25])
    assert daemon.one("serial", type="moved", key="k", date="2010-12-31") == values[26]

    assert daemon.ok("serial.lookup", type="t", value=values[11])["key"] == "k"
    assert daemon.ok("serial.void", type="t", value=values[8], to=values[10], reason="r")["count"] == 3

    daemon.ok("serial.define", type="t", format="other-{yyyy}-{seq}")
    assert daemon.ids("serial", **request) == values


def test_letters_end_at_z(local):
    local.ok("serial.define", type="t", format="{seq:2:letters}", mode="strict")
    assert local.ids("serial", type="t", count=676)[-1] == "ZZ"
    local.refused("exhausted", "serial", type="t")


def test_a_full_width_can_start_to_grow(daemon):
    daemon.ok("serial.define", type="t", format="A{seq:2}", mode="strict", start=99)
    assert daemon.one("serial", type="t") == "A99"
    daemon.refused("exhausted", "serial", type="t")

    daemon.ok("serial.define", type="t", format="A{seq:2+}")
    assert daemon.one("serial", type="t") == "A100"
    daemon.refused("conflict", "serial.define", type="t", format="A{yy}{seq:2}")


def test_an_era_has_no_year_before_its_first(local):
    local.ok("serial.define", type="t", format="R{yyyy-2018}-{seq}")
    days = "2019-05-01", "2027-12-31", "2028-01-01"
    assert [local.one("serial", type="t", date=day) for day in days] == ["R1-1", "R9-1", "R10-1"]
    assert "year 1 is 2019" in local.refused("bad_request", "serial", type="t", date="2018-12-31")

    local.ok("serial.define", type="thai", format="{yyyy+543}{seq}")
    assert local.one("serial", type="thai", date="9456-12-31") == "99991"
    assert "too many digits" in local.refused("bad_request", "serial", type="thai", date="9457-01-01")


def test_a_lease_is_right_or_refused(local):
    for name, format in enumerate(["RF{check:rf}{seq:4}", "{seq:4}{check:731}", "{seq:4:letters}"]):
        local.ok("serial.define", type=str(name), format=format)
        assert "cannot print" in local.refused("conflict", "serial.lease", type=str(name))

    local.ok("serial.define", type="t", format="{yyyy+543}{MMM}{seq:26+}")
    lease = local.ok("serial.lease", type="t", date="2025-03-01", count=5)
    assert (lease["prefix"], lease["width"], lease["suffix"]) == ("2568MAR", 26, "")


def test_bad_formats_are_refused_with_their_cause(local):
    for format, cause in [
            ("{seq:65+}", "1 to 64"), ("{seq:13:letters}", "1 to 12"), ("{seq:3+:letters}", "only decimal"),
            ("{seq:3:letters}{check:731}", "miss the letters"), ("{seq}{check:rf}", "before the number"),
            ("1{check:rf}{check:731}{seq}", "there are none"), ("{check:rf}{check:rf}{seq}", "once"),
            ("{yyyy+}{seq}", "offset"), ("{yy-1e3}{seq}", "offset"), ("{yyyy-9999}-{seq}", "offset"),
            ("{yyyy-1911}-{yyyy-2018}-{seq}", "only one year"), ("x" * 70 + "{seq:64+}", "longer than 128"),
            ("{yyyy-1911}{seq}", "twice"), ("{scope}{yyyy-1911}-{seq}", "twice"), ("{scope}{seq:4+}", "twice")]:
        assert cause in local.refused("bad_request", "serial.define", type="t", format=format)

    assert "does not grow" in local.refused("bad_request", "serial.define", type="t", format="{seq:4+}", scramble=True)
