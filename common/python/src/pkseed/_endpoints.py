"""The daemons that a client may ask, and the bytes of a request to one."""
import re
import ssl
from collections.abc import Sequence
from typing import Optional, Union
from urllib.parse import quote, urlsplit


class Endpoint:
    def __init__(self, url: str, token: Optional[str], tls: Optional[ssl.SSLContext]) -> None:
        parts = urlsplit(url.strip())
        if "@" in url or parts.query:
            raise ValueError("a URL takes no password or query: give the token as `token`")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"{url!r} is not an endpoint: write http://HOST:PORT or https://HOST:PORT")

        self.url = parts.geturl()
        self.host = parts.hostname
        self.port = parts.port or (443 if parts.scheme == "https" else 80)
        self.tls = (tls or ssl.create_default_context()) if parts.scheme == "https" else None

        self._path = quote(parts.path.rstrip("/"), safe="/%")
        self._headers = f"Host: {parts.netloc}\r\nContent-Type: application/json\r\n"
        if token:
            self._headers += f"Authorization: Bearer {token}\r\n"

    def request(self, op: str, body: bytes) -> bytes:
        head = f"POST {self._path}/v1/{quote(op)} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n"
        return head.encode() + body


class Endpoints:
    """Calls stay with one for as long as it works."""

    def __init__(self, urls: Union[str, Sequence[str]], token: Optional[str], tls: Optional[ssl.SSLContext]) -> None:
        if isinstance(urls, str):
            urls = urls.split(",")
        if not urls:
            raise ValueError("give at least one URL")

        token = token and token.strip()  # one from a file ends in a line break
        if token and not re.fullmatch(r"[!-~]+", token):
            raise ValueError("the token has a blank, a control character, or one that is not ASCII")

        self.all = [Endpoint(url, token, tls) for url in urls]
        self.current = self.all[0]

    def move_on_from(self, failed: Endpoint) -> Endpoint:
        following = self.all[(self.all.index(failed) + 1) % len(self.all)]
        self.current = following
        return following
