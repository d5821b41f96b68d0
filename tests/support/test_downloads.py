import hashlib
import random
from http.server import BaseHTTPRequestHandler

import pytest
from helpers import serving

from blindcap import BlindcapError
from blindcap.support.downloads import cached_download

CONTENT = random.Random(0).randbytes(500_000)


class BreaksOff(BaseHTTPRequestHandler):
    """Promises the rest of the file, and hangs up after 200,000 bytes of it."""

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(CONTENT[start : start + 200_000])


def test_a_broken_off_download_goes_on_and_is_checked(monkeypatch):
    monkeypatch.setenv("BLINDCAP_CACHE", "cache")
    checksum = hashlib.sha256(CONTENT).hexdigest()
    with serving(BreaksOff) as url:
        with pytest.raises(BlindcapError, match="SHA256"):
            cached_download(url, "file", "0" * 64)
        assert cached_download(url, "file", checksum).read_bytes() == CONTENT
    assert cached_download(url, "file", checksum).read_bytes() == CONTENT, "it is fetched once"
