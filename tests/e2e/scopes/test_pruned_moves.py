"""A pruned counter is in no export, and its numbers must not start again in the other store."""
import pytest

INVOICE = {"type": "inv", "format": "{fy_start}-{seq}", "fiscal_start": "02-01", "unique": "scope", "mode": "strict"}


@pytest.fixture
def stores(start, store):
    """One has pruned Acme's year 2020, which ended with January 2021."""
    pruned, other = start(store), start(None)
    for daemon in pruned, other:
        daemon.ok("serial.define", **INVOICE)
    assert pruned.one("serial", type="inv", scope="Acme", date="2020-06-01") == "2020-1"
    prune(pruned)
    return pruned, other


def prune(daemon):
    daemon.ok("serial.close", type="inv", before="2021-02-01")
    assert daemon.ok("serial.prune", type="inv")["pruned"] == 1


def end_year_in_march(daemon, scope):
    daemon.ok("serial.define", type="inv", scope=scope, fiscal_start="04-01")


def export(daemon, folder, scope=None):
    if scope:
        daemon.ok("scope.retire", scope=scope, confirm=scope)
    daemon.command("export", folder / "out", *(["--scope", scope] if scope else []))
    return folder / "out"


def test_a_scope_with_nothing_but_pruned_counters_takes_its_closing_along(stores, folder):
    pruned, other = stores
    other.command("import", export(pruned, folder, "Acme"))

    assert other.ok("serial.close", type="inv", scope="Acme", before="2020-01-01")["before"] == "2021-02-01"
    assert "closed" in other.refused("conflict", "serial", type="inv", scope="Acme", date="2020-06-01")
    assert other.one("serial", type="inv", scope="local", date="2020-06-01") == "2020-1"


@pytest.mark.parametrize("scope", [None, "Acme"])
def test_an_export_is_refused_where_its_pruned_period_lasts_longer(stores, folder, scope):
    pruned, other = stores
    end_year_in_march(other, "ACME")
    other.ok("scope.retire", scope="Acme", confirm="Acme")

    refusal = other.command("import", export(pruned, folder, scope), status=1).stderr
    assert "series/inv##acme is defined in this store" in refusal.lower()


@pytest.mark.parametrize("scope", [None, "Acme"])
def test_a_longer_period_is_refused_where_it_has_been_pruned(stores, folder, scope):
    pruned, other = stores
    end_year_in_march(other, "Acme")
    pruned.ok("scope.retire", scope="Acme", confirm="Acme")

    assert "may have been pruned" in pruned.command("import", export(other, folder, scope), status=1).stderr


def test_a_scope_with_nothing_but_pruned_counters_is_still_known_after_its_store_has_moved(stores, start, folder):
    pruned, other = stores
    moved = start(None)
    moved.command("import", export(pruned, folder))
    (folder / "out").unlink()
    assert [row["scope"] for row in moved.ok("scopes")["rows"]] == ["Acme"]

    end_year_in_march(other, "Acme")
    assert "may have been pruned" in moved.command("import", export(other, folder), status=1).stderr


def test_a_longer_period_is_no_obstacle_for_a_scope_that_the_pruned_store_never_had(stores, folder):
    pruned, other = stores
    end_year_in_march(other, "Bolt")
    assert other.one("serial", type="inv", scope="Bolt", date="2021-03-01") == "2020-1"

    other.command("import", export(pruned, folder))
    (folder / "out").unlink()
    pruned.command("import", export(other, folder, "Bolt"))
    assert pruned.one("serial", type="inv", scope="Bolt", date="2021-03-01") == "2020-2"


def test_a_store_with_both_can_be_imported_again_and_again(start, store, folder):
    old, new = start(store), start(None)
    for daemon in old, new:
        daemon.ok("serial.define", **INVOICE)
    end_year_in_march(old, "Bolt")
    for scope in "Acme", "Bolt":
        old.one("serial", type="inv", scope=scope, date="2020-06-01")
    prune(old)

    file = export(old, folder)
    for _ in range(2):
        new.command("import", file)
    assert new.one("serial", type="inv", scope="Bolt", date="2021-03-01") == "2020-2"
