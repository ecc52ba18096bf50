"""Lists with letters or zeros, standard input, and workbooks."""
import io
import shlex
import subprocess
import zipfile

import pytest

from rig.common import BUILD

DRUGS = "code,name\nA,a\nA01,b\nA01A,c\nA01AA,d\nA01AA01,e\nA01AA01,e\nA01AB,f\nB,g\nB01,h\nB01A,i\n"
ACCOUNTS = "code,name\n1,a\n10,b\n100,c\n101,d\n1030,e\n11,f\n110,g\n"


def piped(daemon, data, *words, status=0):
    done = subprocess.run([BUILD / "pkseed", "--endpoint", daemon.endpoint, *words], capture_output=True,
                          input=data if isinstance(data, bytes) else data.encode())
    assert done.returncode == status, done
    return (done.stdout + done.stderr).decode()


def follow(daemon, advice):
    command = advice.split("pkseed ")[1].splitlines()[0].split(". ")[0]
    daemon.command(*shlex.split(command.replace("TYPE", "d")))


def next_children(daemon, *parents):
    return [daemon.one("code", type="d", parent=parent) for parent in parents]


@pytest.mark.parametrize("rule", ["1|2|1|1|2", "2|4"])
def test_a_list_with_letters_is_told_its_masks(daemon, rule):
    daemon.ok("rule.define", type="d", rule=rule, register=True)
    advice = piped(daemon, DRUGS, "import-codes", "d", "-", status=1)
    assert "'1|2|1|1|2' --masks A,99,A,A,99" in advice

    follow(daemon, advice)
    assert "define-rule" not in piped(daemon, DRUGS, "import-codes", "d", "-", "--label-column", "name")
    assert next_children(daemon, "", "A", "A01A", "A01AA", "B01A") == ["C", "A02", "A01AC", "A01AA02", "B01AA"]


def test_letters_may_stay_by_hand(local):
    local.ok("rule.define", type="d", rule="1|2|1|1|2", masks="9,99,9,9,99")
    assert "define-rule TYPE" in piped(local, DRUGS, "import-codes", "d", "-")
    assert "define-rule NEW_TYPE" in piped(local, DRUGS, "import-codes", "d", "-")


def test_a_list_with_zeros_is_told_its_start(daemon):
    daemon.ok("rule.define", type="d", rule="1|1|1|1")
    advice = piped(daemon, ACCOUNTS, "import-codes", "d", "-")
    assert "--start 1,0,0,0" in advice

    follow(daemon, advice)
    assert "define-rule" not in piped(daemon, ACCOUNTS, "import-codes", "d", "-")
    assert next_children(daemon, "1", "10", "11", "100", "103") == ["12", "104", "111", "1000", "1031"]


def test_a_missing_number_is_no_code_with_letters(local):
    said = piped(local, ACCOUNTS + "NaN,h\n", "import-codes", "d", "-", "--rule", "1|1|1|1", status=1)
    assert ":9: 'NaN'" in said


def test_a_first_row_of_letters_is_no_header(local):
    local.ok("rule.define", type="d", rule="1|2|1|1|2", masks="A,99,A,A,99")
    piped(local, DRUGS.upper(), "import-codes", "d", "-", "--column", "1")
    assert "--no-header" in piped(local, "C,x\nD,y\n", "import-codes", "d", "-", "--column", "1", status=1)


def test_every_import_reads_standard_input(local):
    assert "standard input:3:" in piped(local, "code\n01\n1\n", "import-codes", "d", "-", "--rule", "2", status=1)
    assert "twice" in piped(local, "code\n01\n", "import-codes", "d", "-", "-", "--rule", "2", status=1)

    local.ok("serial.define", type="s", format="S{seq:3}")
    piped(local, "value\nS007\n", "import-serials", "s", "-", "--column", "value")
    assert local.one("serial", type="s") == "S008"

    local.ok("serial.define", type="g", format="G{seq:3}", mode="gapless")
    value = local.one("serial", type="g", key="k")
    piped(local, f"value\n{value}\n", "reconcile", "g", "-", "--column", "value")


def archive(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as out:
        for name, text in members.items():
            out.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize("data, kind", [
    (archive(**{"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Excel workbook (.xlsx)"),
    (archive(mimetype="application/vnd.oasis.opendocument.spreadsheet"), "workbook (.ods)"),
    (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "Excel workbook (.xls"),
    (archive(list="code\n01\n"), "ZIP archive")], ids=["xlsx", "ods", "xls", "zip"])
def test_a_workbook_is_named_as_one(local, folder, data, kind):
    local.ok("rule.define", type="d", rule="2")
    local.ok("serial.define", type="s", mode="gapless")
    (folder / "list.csv").write_bytes(data)

    for command, name in ("import-codes", "d"), ("import-serials", "s"), ("reconcile", "s"):
        said = local.command(command, name, folder / "list.csv", "--column", "code", status=1).stderr
        assert kind in said and "as CSV" in said
