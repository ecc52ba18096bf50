import pytest

from rig.common import free_port


@pytest.fixture
def serve(start, folder):
    """A daemon with a `url`, and a `token` that has every right of an application."""
    token = "an-application-0123456789"
    (folder / "tokens").write_text(f"{token} issue+read+manage+configure app\n")

    def start_one(store=None, *flags):
        port = free_port()
        daemon = start(store, "--http", f"127.0.0.1:{port}", "--tokens-file", f"{folder}/tokens", *flags)
        daemon.port, daemon.token = port, token
        daemon.url = f"{'https' if '--http-cert-file' in flags else 'http'}://127.0.0.1:{port}"
        return daemon
    return start_one
