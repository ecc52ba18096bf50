import json
import re

import pytest

from rig.common import SERVERS

from .checker import Restore, check
from .clients import SPACES
from .faults import FAULTS
from .record import runs_of
from .run import torture


@pytest.mark.slow
@pytest.mark.parametrize("database", SERVERS)
def test_a_short_torture_repeats_nothing(database):
    verdict, faults = torture(values=500_000, faults=len(FAULTS), seed=1, database=database)
    assert verdict.violations == []
    assert {re.sub(r"t?\d+$", "", space) for space in verdict.values} >= {*SPACES, "key", "imported", "taken"}
    assert set(verdict.doors) == {"ZeroMQ", "HTTP", "Redis", "Java", "elsewhere"}
    assert set(faults) == set(FAULTS) and verdict.refusals["busy"] > 0


def violations(folder, replies, restores=()):
    (folder / "client").write_text("".join(json.dumps(each) + "\n" for each in replies))
    return check([folder / "client"], list(restores)).violations


def got(space, key, sent, *numbers):
    return {"space": space, "door": "", "key": key, "sent": sent, "received": sent + 1,
            "runs": list(runs_of(list(numbers)))}


def test_the_checker_finds_each_kind_of_violation(tmp_path):
    assert violations(tmp_path, [
        got("id", "", 0, 5, 6, 7, 9), got("id", "", 0, 8), got("id", "", 0, 6), got("gapless", "a", 0, 1),
        got("gapless", "a", 0, 1), got("gapless", "b", 0, 3), got("gapless", "b", 0, 4), got("strict", "", 1, 2),
        got("strict", "", 3, 1)]) == ["key: b got other values", "repeat: id 6", "hole: gapless 2", "order: strict 2"]


def test_a_restore_excuses_only_its_own_margin_and_refusals(tmp_path):
    def refused(sent):
        return {"space": "s", "error": "store_rewound", "retry": False, "message": f"at {sent}", "sent": sent,
                "received": sent + 1}
    replies = [got("gapless", "a", 0, 1), got("gapless", "b", 20, 102), got("gapless", "c", 22, 104),
               got("gapless2", "d", 20, 102), refused(11), refused(13)]
    assert violations(tmp_path, replies, [Restore(10, 12, 100)]) == [
        "refusal: s: at 13", "hole: gapless 103", "hole: gapless2 1"]
