"""Just enough of the Hub for huggingface_hub and datasets, written from the client's source.

Small files come inside the commit and weights and Parquet by Git LFS. There is no Xet storage.
"""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlparse

from helpers import serving

TOKEN = "hf_stand_in"
_NAME = r"([\w.-]+/[\w.-]+)"


class Hub:
    def __init__(self):
        self.repos, self.blobs = {}, {}  # Files by path, for each (kind, name); content by hash.
        self.private, self.branches = set(), {}  # Names; files for each (name, branch).
        self.refuse_commits = self.refuse_writing = False
        self.url = None

    def environment(self, home, token=TOKEN):
        """A machine that has never seen the Hub, and knows only this one."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": f"{home}/hub",
            "HF_DATASETS_CACHE": f"{home}/datasets",
            "HF_TOKEN": token,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }


def _sha(content):
    return hashlib.sha1(content).hexdigest()


def _commit_hash(files):
    return _sha(repr(sorted((path, _sha(content)) for path, content in files.items())).encode())


def _entries(files):
    folders = {path.rpartition("/")[0] for path in files} - {""}
    return [{"type": "directory", "path": path, "oid": "0" * 40} for path in folders] + [
        {"type": "file", "path": path, "size": len(content), "oid": _sha(content)}
        for path, content in files.items()
    ]


class _Handler(BaseHTTPRequestHandler):
    hub = None

    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200, headers=()):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        url = urlparse(self.path)
        path, self.query = unquote(url.path), parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        needs_token = re.search("whoami|create|preupload|commit|batch|auth-check|branch", path)
        if needs_token and self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/whoami-v2":
            return self.reply({"name": "lab", "auth": {"accessToken": {"role": "write"}}})
        if self.hub.refuse_writing and re.search("create|auth-check/write|commit", path):
            return self.reply({"error": "You have no write access"}, 403)
        if path == "/api/validate-yaml" or "/auth-check" in path:
            return self.reply({})
        if path == "/api/repos/create":
            return self.create()
        if path.endswith("/info/lfs/objects/batch"):
            return self.batch()
        if path.startswith("/blobs/"):
            self.hub.blobs[path.split("/")[2]] = self.body
            return self.reply({})
        if match := re.fullmatch(rf"/(datasets/)?{_NAME}/(resolve)/[^/]+/(.+)", path):
            kind = "dataset" if match[1] else "model"
        elif match := re.fullmatch(
            rf"/api/(model|dataset)s/{_NAME}(?:/([\w-]+)/[^/]+/?(.*))?", path
        ):
            kind = match[1]
        if not match or (kind, match[2]) not in self.hub.repos:
            return self.reply({"error": "Not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        self.name, self.files = match[2], self.hub.repos[kind, match[2]]
        self.branch_name = path.rpartition("/")[2]
        return getattr(self, (match[3] or "revision").replace("-", "_"))(match[4])

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self):
        request = json.loads(self.body)
        kind, name = (
            request.get("type") or "model",
            f"{request['organization'] or 'lab'}/{request['name']}",
        )
        is_private = request.get("private") or request.get("visibility") == "private"
        if is_private and (kind, name) not in self.hub.repos:
            self.hub.private.add(name)
        self.hub.repos.setdefault((kind, name), {})
        self.reply({"url": f"{self.hub.url}/{'datasets/' * (kind == 'dataset')}{name}"})

    def branch(self, _):
        self.hub.branches.setdefault((self.name, self.branch_name), dict(self.files))
        self.reply({})

    def preupload(self, _):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {p: "lfs" if p.endswith((".safetensors", ".parquet")) else "regular" for p in paths}
        self.reply(
            {
                "files": [
                    {"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()
                ]
            }
        )

    def batch(self):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            item["actions"] = {"upload": {"href": f"{self.hub.url}/blobs/{item['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def commit(self, _):
        if self.hub.refuse_commits:
            return self.reply({"error": "Storage limit reached"}, 403)
        if self.branch_name != "main":
            self.files = self.hub.branches[self.name, self.branch_name]
        for item in map(json.loads, self.body.splitlines()):
            value = item["value"]
            if item["key"] == "file":
                self.files[value["path"]] = base64.b64decode(value["content"])
            elif item["key"] == "lfsFile":
                self.files[value["path"]] = self.hub.blobs[value["oid"]]
        oid = _commit_hash(self.files)
        return self.reply(
            {"commitUrl": f"{self.hub.url}/{self.name}/commit/{oid}", "commitOid": oid}
        )

    def revision(self, _):
        siblings = [{"rfilename": path} for path in self.files]
        facts = {"id": self.name, "sha": _commit_hash(self.files), "siblings": siblings}
        self.reply(facts | {"private": self.name in self.hub.private})

    def tree(self, folder):
        deep = self.query.get("recursive", [""])[0].lower() == "true"
        inside = [e for e in _entries(self.files) if e["path"].startswith(f"{folder}/".lstrip("/"))]
        if folder and not inside:
            return self.missing()
        return self.reply([e for e in inside if deep or e["path"].rpartition("/")[0] == folder])

    def paths_info(self, _):
        wanted = parse_qs(self.body.decode()).get("paths", [])
        self.reply([entry for entry in _entries(self.files) if entry["path"] in wanted])

    def missing(self):
        headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": _commit_hash(self.files)}
        self.reply({"error": "Entry not found"}, 404, headers)

    def resolve(self, path):
        if path not in self.files:
            return self.missing()
        content = self.files[path]
        headers = {"X-Repo-Commit": _commit_hash(self.files), "ETag": f'"{_sha(content)}"'}
        if match := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, end = int(match[1]), min(int(match[2] or len(content)), len(content) - 1)
            headers["Content-Range"] = f"bytes {start}-{end}/{len(content)}"
            return self.reply(content[start : end + 1], 206, headers)
        return self.reply(content, 200, headers)


@contextmanager
def running_hub():
    hub = Hub()
    with serving(type("Handler", (_Handler,), {"hub": hub})) as hub.url:
        yield hub
