"""As much of the Hub's HTTP interface as the real client needs to push and to load."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

TOKEN = "hf_stand_in_token"
REASON = "what the server says"
_LARGE = (".safetensors", ".onnx")
REPO = r"(?P<repo>[^/]+/[^/]+?)"


@dataclass
class Repository:
    private: bool = False
    branches: dict = field(default_factory=lambda: {"main": {}})
    commits: int = 0

    def sha(self, branch):
        return hashlib.sha1(repr(self.branches[branch]).encode()).hexdigest()

    def branch(self, revision):
        return next(b for b in self.branches if (revision or "main") in (b, self.sha(b)))


class HubHandler(BaseHTTPRequestHandler):
    """The server holds `repos`, `blobs`, the token's `rights`, and a `fault`.

    A fault is None, or a part of a path, a status (None drops the connection) and perhaps a page.
    """

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, fault = urlsplit(self.path).path, self.server.fault
        if fault and fault[0] in path:
            if fault[2:]:
                return self.reply(fault[2], fault[1], Content_Type="text/html")
            return self.reply({"error": f"{REASON}\n{TOKEN}"}, fault[1]) if fault[1] else None
        needs_token = self.command == "POST" or "whoami" in path
        if needs_token and self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"error": "bad token"}, 401)
        for pattern, method in ROUTES:
            if match := re.fullmatch(pattern, path):
                parts = match.groupdict()
                if "repo" in parts:
                    parts["repo"] = self.server.repos.get(parts["repo"])
                    if parts["repo"] is None:
                        return self.reply({}, 404, X_Error_Code="RepoNotFound")
                return method(self, **parts)
        return self.reply({}, 404, X_Error_Code="EntryNotFound")

    do_GET = do_HEAD = do_POST = do_PUT = handle_any  # noqa: N815

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass

    def whoami(self):
        self.reply({"name": "me", "auth": {"accessToken": self.server.rights}})

    def create(self):
        request = json.loads(self.body)
        name = f"{request['organization']}/{request['name']}"
        status = 409 if name in self.server.repos else 200
        private = request.get("private") or request.get("visibility") == "private"
        self.server.repos.setdefault(name, Repository(private))
        self.reply({"url": f"{self.server.url}/{name}"}, status)

    def info(self, repo, revision):
        branch = repo.branch(revision)
        siblings = [{"rfilename": name} for name in repo.branches[branch]]
        self.reply(
            {"id": "a/b", "private": repo.private, "sha": repo.sha(branch), "siblings": siblings}
        )

    def tree(self, repo, revision):
        files = repo.branches[repo.branch(revision)].items()
        self.reply([{"type": "file", "path": n, "size": len(c), "oid": "0"} for n, c in files])

    def new_branch(self, repo, name):
        repo.branches.setdefault(name, dict(repo.branches["main"]))
        self.reply({})

    def preupload(self, repo):
        files = [
            {
                "path": file["path"],
                "uploadMode": "lfs" if file["path"].endswith(_LARGE) else "regular",
                "shouldIgnore": False,
            }
            for file in json.loads(self.body)["files"]
        ]
        self.reply({"files": files})

    def lfs_batch(self, repo):
        objects = [
            {**blob, "actions": {"upload": {"href": f"{self.server.url}/blobs/{blob['oid']}"}}}
            for blob in json.loads(self.body)["objects"]
        ]
        self.reply({"objects": objects})

    def put_blob(self, oid):
        self.server.blobs[oid] = self.body
        self.reply({})

    def commit(self, repo, branch):
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repo.branches[branch][value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.branches[branch][value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.branches[branch][value["path"]]
        repo.commits += 1
        sha = repo.sha(branch)
        self.reply({"commitUrl": f"{self.server.url}/a/b/commit/{sha}", "commitOid": sha})

    def resolve(self, repo, revision, name):
        branch = repo.branch(revision)
        if (content := repo.branches[branch].get(name)) is None:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=repo.sha(branch))
        etag = hashlib.sha1(content).hexdigest()
        return self.reply(content, ETag=f'"{etag}"', X_Repo_Commit=repo.sha(branch))


ROUTES = [
    ("/api/whoami-v2", HubHandler.whoami),
    (f"/api/models/{REPO}/auth-check/write", lambda handler, repo: handler.reply({})),
    ("/api/validate-yaml", lambda handler: handler.reply({})),
    ("/api/repos/create", HubHandler.create),
    (f"/api/models/{REPO}(?:/revision/(?P<revision>[^/]+))?", HubHandler.info),
    (f"/api/models/{REPO}/tree/(?P<revision>[^/]+)/?", HubHandler.tree),
    (f"/api/models/{REPO}/branch/(?P<name>[^/]+)", HubHandler.new_branch),
    (f"/api/models/{REPO}/preupload/[^/]+", HubHandler.preupload),
    (f"/api/models/{REPO}/commit/(?P<branch>[^/]+)", HubHandler.commit),
    (rf"/{REPO}\.git/info/lfs/objects/batch", HubHandler.lfs_batch),
    ("/blobs/(?P<oid>.+)", HubHandler.put_blob),
    (f"/{REPO}/resolve/(?P<revision>[^/]+)/(?P<name>.+)", HubHandler.resolve),
]
