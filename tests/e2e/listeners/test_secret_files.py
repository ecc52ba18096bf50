"""A file that says who is let in must not be anyone's to write."""
import signal
import types

import pytest

from rig.common import eventually

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize("flag, partner", [
    ("--config", None), ("--tokens-file", None), ("--http-token-file", None), ("--password-file", None),
    ("--option-file", None), ("--curve-key-file", "--curve-clients-file"), ("--curve-clients-file", "--curve-key-file"),
    ("--http-key-file", "--http-cert-file"), ("--http-cert-file", "--http-key-file")])
def test_a_file_that_anyone_may_write_is_refused(make, folder, flag, partner):
    (folder / "open").touch()
    (folder / "open").chmod(0o602)
    flags = [flag, f"{folder}/open", *([partner, "/dev/null"] if partner else [])]
    assert f"chmod o-w {folder}/open" in make(None, *flags).fails_to_start()


def test_so_is_one_in_the_store_url(make, folder):
    (folder / "ca").touch()
    (folder / "ca").chmod(0o666)
    store = types.SimpleNamespace(url=f"mysql://app@localhost/ids?socket={folder}/none&tls_ca={folder}/ca")
    assert f"chmod o-w {folder}/ca" in make(store).fails_to_start()


def test_a_reload_keeps_the_tokens_that_it_had(web, folder):
    tokens = folder / "tokens"
    tokens.write_text(f"{TOKEN} issue 'the shop' t\n")
    tokens.chmod(0o664)
    daemon = web(None, "--tokens-file", str(tokens))

    tokens.write_text(f"{TOKEN}-new issue intruder\n")
    tokens.chmod(0o666)
    daemon.signal(signal.SIGHUP)
    eventually(lambda: "anyone may write" in daemon.log())
    assert daemon.fetch("/getId", Authorization=f"Bearer {TOKEN}-new")[0] == 401
    assert daemon.fetch("/getSerialNum?type=t", Authorization=f"Bearer {TOKEN}") == (200, "000001")


@pytest.mark.parametrize("words", ["issue", 'issue "the shop', 'issue ""', 'issue "a"b', "issue # shop"])
def test_a_line_needs_a_whole_name(make, folder, words):
    (folder / "tokens").write_text(f"{TOKEN} {words}\n")
    log = make(None, "--tokens-file", f"{folder}/tokens").fails_to_start()
    assert "line 1: after the token write RIGHTS NAME" in log
