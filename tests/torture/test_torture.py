import json
import re

from .checker import check
from .clients import SPACES
from .run import FAULTS, torture


def test_a_short_torture_repeats_nothing():
    verdict, faults = torture(values=500_000, faults=2 * len(FAULTS), seed=1)
    assert verdict.violations == []
    kinds = {re.sub(r"t?\d+$", "", space) for space in verdict.values}
    assert kinds == {*SPACES, "key"} and set(faults) == set(FAULTS)


def test_the_checker_finds_each_kind_of_violation(tmp_path):
    replies = [("id", "", 0, 1, [5, 6, 7, 9]), ("id", "", 0, 1, [8]), ("id", "", 0, 1, [6]),
               ("gapless", "a", 0, 1, [1]), ("gapless", "a", 0, 1, [1]), ("gapless", "b", 0, 1, [3]),
               ("gapless", "b", 0, 1, [4]), ("strict", "", 1, 2, [2]), ("strict", "", 3, 4, [1])]
    (tmp_path / "client").write_text("".join(
        "\t".join([*map(str, fields), json.dumps({"ok": True, "ids": list(map(str, ids))})]) + "\n"
        for *fields, ids in replies))
    assert check([tmp_path / "client"]).violations == [
        "key: b got other values", "repeat: id 6", "hole: gapless 2", "order: strict 2"]
