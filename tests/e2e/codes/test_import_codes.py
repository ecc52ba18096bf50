import csv
import io
import shlex

import pytest

from rig.common import BUILD, ROOT
from rig.terminal import Terminal

DIVISIONS = ROOT.parent / "shared/data/divisions"
ROWS = ["name,code", "a,01", '"b, c",0307', "d,050209"]
CLEAN = "\n".join(ROWS) + "\n"


def run(daemon, folder, data, *flags, status=0, name="dept"):
    daemon.ok("rule.define", type=name, rule="2|2|2", max=[90, 99, 99])
    (folder / "codes.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return daemon.command("import-codes", name, folder / "codes.csv", "--column", "code", *flags,
                          status=status)


def next_codes(daemon, name="dept"):
    return [daemon.one("code", type=name, parent=parent) for parent in ("", "03", "05", "0502")]


def test_no_imported_code_or_ancestor_is_issued(daemon, store, folder):
    data = CLEAN + "by hand,9901\nletters,A1\n"
    assert "dry run" in run(daemon, folder, data, "--dry-run").stdout
    assert store.seeds() == [] and store.sql("SELECT * FROM pk_claim") == []
    assert "5 codes imported: 5 counters raised, 2 codes" in run(daemon, folder, data).stdout
    rows = store.seeds()
    assert "nothing to change" in run(daemon, folder, data).stdout and store.seeds() == rows
    assert next_codes(daemon) == ["06", "0308", "0503", "050210"]
    daemon.refused("conflict", "code.claim", type="dept", code="99")


def test_files_as_people_save_them(local, folder):
    variants = [
        b"\xef\xbb\xbf" + b"code\n01\n0307\n050209", CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"), CLEAN.replace(",", "\t"), "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("code", " CODE "), "Departments, 2025\n\n" + CLEAN, "\n,\n".join(ROWS) + "\n\n",
        CLEAN.replace(",0", ", '0"), CLEAN.replace("0307", '="0307"'), CLEAN + CLEAN,
        CLEAN.replace("0307", "0307.00"),
        CLEAN.replace("b, c", "two\nlines"), CLEAN.replace("a,01", '5" disk,01\u00a0'),
        CLEAN.replace("\nd,", "\n财务,").encode("gbk"),
    ]
    for number, data in enumerate(variants):
        run(local, folder, data, name=f"t{number}")
        assert next_codes(local, f"t{number}") == ["06", "0308", "0503", "050210"], data


@pytest.mark.parametrize("data, complaints", [
    (CLEAN + '"x\ny",307\nz,\nq,01-2\n', [":5: '307'", "leading zeros", ":7: the column", ":8: '01-2'"]),
    (CLEAN + "e,5.02E+04\n", [":5:", "rewritten it as a number"]),
    (CLEAN + '"open,06\ne,07\n', [":5: a quote"]),
    (CLEAN + '"open,06\n"e",07\nf,08\n', [":5: a quote"]),
    (CLEAN + "Smith, 10,07\n", [":5: more cells"]),
    ("id,name\n01,a\n", ["no header", "id,name"]), ("code,code\n01,02\n", ["more than one"]),
    (CLEAN.encode("utf-16"), ["not UTF-8"]), ("", ["no header"]),
], ids=lambda value: str(value[-1]) if isinstance(value, list) else "")
def test_a_bad_file_changes_nothing_and_names_its_lines(local, folder, data, complaints):
    message = run(local, folder, data, status=1).stderr
    assert all(complaint in message for complaint in complaints), message
    assert local.ok("seeds")["rows"] == []


def test_a_terminal_gets_a_progress_bar(local, folder):
    (folder / "codes.csv").write_text(CLEAN)
    terminal = Terminal(folder, f"{BUILD}/pkseed --endpoint {local.endpoint} import-codes d "
                                f"{folder}/codes.csv --rule '2|2|2'")
    try:
        assert "importing  [" + "#" * 30 + "] 100%" in terminal.shows("exit=0", "3 codes imported")
    finally:
        terminal.close()


@pytest.mark.skipif(not DIVISIONS.is_dir(), reason="the divisions of China are not beside the project")
def test_the_administrative_divisions_of_china(daemon):
    daemon.ok("rule.define", type="area", rule="2|2|2|3")
    done = daemon.command("import-codes", "area", *DIVISIONS.glob("*.csv"), "--column", "code")
    assert done.stdout.startswith("44703 codes imported")
    assert [daemon.one("code", type="area", parent=parent) for parent in ("", "1101", "110101")] == [
        "66", "110120", "110101018"]


def exported(daemon, name, *flags):
    rows = csv.DictReader(io.StringIO(daemon.command("export-codes", name, *flags).stdout))
    return {row["code"]: row["label"] for row in rows}


@pytest.mark.slow
@pytest.mark.skipif(not DIVISIONS.is_dir(), reason="the published lists are not beside the project")
@pytest.mark.parametrize("files, definition, columns, label", [
    ("schemes/gb2260.tsv", "'2|2|2' --pad", ["Code"], "Name"),
    ("schemes/cofog.csv", "'2|1|1' --separator '.'", ["Code"], "Description_FR"),
    ("schemes/nace.csv", """'2|1|1' --separator '[".",""]'""", ["Division", "Group", "Class"], "Activity"),
    ("divisions/*.csv", "'2|2|2|3'", ["code"], "name")])
def test_published_lists_come_in_as_they_are(daemon, folder, files, definition, columns, label):
    paths, flags = list(DIVISIONS.parent.glob(files)), [f"--column={column}" for column in columns]
    hint = daemon.command("import-codes", "wrong", *paths, *flags, "--rule", "2|2|2", status=1).stderr
    assert f"define-rule TYPE {definition}" in hint

    daemon.command("define-rule", "t", *shlex.split(definition), "--register")
    daemon.command("import-codes", "t", *paths, *flags, "--label-column", label)
    rows = [row for path in paths for row in csv.DictReader(
        path.read_text().splitlines(), delimiter="\t" if path.suffix == ".tsv" else ",")]
    published = {"".join(row[column] for column in columns): row[label].strip(" \u00a0") for row in rows}
    published.pop("", None)
    assert exported(daemon, "t") == published

    (folder / "again.csv").write_text(daemon.command("export-codes", "t").stdout)
    daemon.command("import-codes", "t", folder / "again.csv", "--label-column", "label", "--scope", "copy")
    assert exported(daemon, "t", "--scope", "copy") == published
    if "gb2260" in files:
        assert daemon.ok("code.children", type="t", parent="110000")["rows"][0]["implied"]
        assert daemon.one("code", type="t", parent="110000") == "110200"


TREE = {"01": "Cash, 现金", "0102": "'=SUM(A1)", "010203": 'A "B" C', "07": "''-x"}
LABELLED = 'code,name\n01,"Cash, 现金"\n0102,=SUM(A1)\n010203,"A ""B""\nC"\n07,\'\'-x\n'
BODY = LABELLED.split("\n", 1)[1]
NAMED, NUMBERED = "--label-column name", "--column 1 --label-column 2"


@pytest.mark.parametrize("data, flags", [
    (LABELLED + "Total: 4,\n", NAMED), (LABELLED + ",合计\n", NAMED), (BODY, NUMBERED + " --no-header"),
    ("Accounts\n\n" + LABELLED, NUMBERED), (LABELLED.replace(",", ";").replace("Cash;", "Cash,"), NUMBERED),
    (LABELLED.encode("gbk"), NAMED + " --encoding gbk"), (LABELLED.encode("utf-16"), NAMED + " --encoding UTF-16"),
    (LABELLED + "3,bad\n", NAMED + " --skip-bad-rows"),
    ('a,b,c,name\n01,,,"Cash, 现金"\n,02,,=SUM(A1)\n01,02,03,"A ""B"" C"\n07,,,\'\'-x',
     NAMED + " --column a --column b --column c")], ids=range(9))
def test_labels_as_people_save_them(local, folder, data, flags):
    local.ok("rule.define", type="t", rule="2|2|2", register=True)
    (folder / "codes.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    done = local.command("import-codes", "t", folder / "codes.csv", *flags.split())
    assert exported(local, "t") == TREE and ("skip" not in flags or "codes.csv:7: '3'" in done.stderr)


@pytest.mark.parametrize("data, flags, says", [
    (LABELLED.encode("gbk"), NAMED + " --skip-bad-rows", "--encoding"), (BODY, NUMBERED, "--no-header"),
    (LABELLED, NAMED + " --encoding klingon", "--encoding"), (LABELLED + "01,other\n", NAMED, "has come before"),
    (LABELLED + "Total,\n08,x\n", NAMED, "only at the end"), (LABELLED + "08,\x1b[2J\n", NAMED, "control character")],
    ids=range(6))
def test_an_ambiguous_list_says_why(local, folder, data, flags, says):
    local.ok("rule.define", type="t", rule="2|2|2", register=True)
    (folder / "codes.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    assert says in local.command("import-codes", "t", folder / "codes.csv", *flags.split(), status=1).stderr
    assert exported(local, "t") == {}
