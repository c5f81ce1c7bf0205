"""Uploading files to the Hub in one commit, and saying why that failed."""

import logging
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    get_token,
    is_offline_mode,
)
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, is_edited
from dilbert_hf.hub.record import is_checkpoint_file
from dilbert_hf.text.markup import visible_text

logger = logging.getLogger(__name__)

_CAUSES = {
    401: "the Hub does not accept your token; run `hf auth login`",
    403: "you may not write there; check the namespace, the token's scope and your quota",
    404: "the Hub has no such namespace or repository",
    429: "the Hub's rate limit was reached; wait a while",
}
_LONGEST_REASON = 300
_ONLY_METADATA = re.compile(rb"\s*(---.*?\n---\s*)?", re.DOTALL)


@dataclass(frozen=True)
class Destination:
    """A new repository is private unless it is to be `public`. No push changes who sees one."""

    repo_id: str
    public: bool = False
    private: bool = False
    revision: str | None = None

    def __post_init__(self) -> None:
        if self.public and self.private:
            raise DilbertError("give --public or --private, not both")
        try:
            validate_repo_id(self.repo_id)
        except ValueError:
            raise DilbertError(f"{self.repo_id}: not a Hub id such as my-name/my-model") from None

    def checked(self) -> "Destination":
        """With its full id. Raises unless the standard login may write there."""
        if not get_token():
            raise DilbertError(f"{self.repo_id}: no Hub token; run `hf auth login` or set HF_TOKEN")
        with _explained(self.repo_id):
            account = HfApi().whoami()
            repo_id = self.repo_id if "/" in self.repo_id else f"{account['name']}/{self.repo_id}"
            if _is_read_only(account.get("auth", {}).get("accessToken", {})):
                advice = "run `hf auth login` with one that may write"
                raise DilbertError(f"{repo_id}: your token is read-only; {advice}")
            try:
                HfApi().auth_check(repo_id, write=True)
            except HfHubHTTPError as error:
                if error.response.status_code == 403:  # one that is yet to be made gives 404
                    raise
            (full := replace(self, repo_id=repo_id))._visibility()
        return full

    def describe(self) -> str:
        """Where a push would go, and who could see it. Only a login can ask the Hub about that."""
        if not get_token() or is_offline_mode():
            new = "public" if self.public else "private"
            return f"{HfApi().endpoint}/{self.repo_id}, which would be {new} if it is new"
        full = self.checked()
        with _explained(full.repo_id):
            return f"{HfApi().endpoint}/{full.repo_id}, a {full._visibility()} repository"

    def upload(self, files: Mapping[str, Path | bytes]) -> str:
        """Returns the commit's address. Nothing local changes, so a failure can be tried again."""
        api, repo_id, revision, files = HfApi(), self.repo_id, self.revision, dict(files)
        with _explained(repo_id):
            api.create_repo(repo_id, private=not self.public, exist_ok=True)
            visibility = self._visibility()
            if revision not in (None, "main"):
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            there = api.list_repo_files(repo_id, revision=revision)
            # Left there, these would be loaded beside the new weights.
            stale = [name for name in there if is_checkpoint_file(name) and name not in files]
            is_ours = isinstance(card := files[CARD_NAME], bytes) and not is_edited(card)
            if is_ours and CARD_NAME in there and _has_edited_card(api, repo_id, revision):
                logger.warning("%s: leaving the card as it was edited on the Hub.", repo_id)
                del files[CARD_NAME]
            operations: list[Any] = [
                *(CommitOperationAdd(name, content) for name, content in files.items()),
                *map(CommitOperationDelete, stale),
            ]
            message = "Upload a dilbert_hf checkpoint"
            commit = api.create_commit(
                repo_id, operations, commit_message=message, revision=revision
            )
        logger.info("Pushed to %s, a %s repository.", repo_id, visibility)
        return commit.commit_url

    def _visibility(self) -> str:
        """As it is, or as it will be made. Raises if that is not what was asked for."""
        try:
            is_private = HfApi().repo_info(self.repo_id).private
        except RepositoryNotFoundError:
            is_private = not self.public
        visibility = "private" if is_private else "public"
        if self.public if is_private else self.private:
            advice = "change that in its settings on the Hub"
            raise DilbertError(f"{self.repo_id}: is already {visibility}; {advice}")
        return visibility


def _is_read_only(token: dict[str, Any]) -> bool:
    if (scopes := token.get("fineGrained", {}).get("scoped")) is not None:
        return not any("write" in name for scope in scopes for name in scope["permissions"])
    return token.get("role") == "read"


def _has_edited_card(api: HfApi, repo_id: str, revision: str | None) -> bool:
    with TemporaryDirectory() as cache:
        path = api.hf_hub_download(repo_id, CARD_NAME, revision=revision, cache_dir=cache)
        card = Path(path).read_bytes()
    return is_edited(card) and not _ONLY_METADATA.fullmatch(card)


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except DilbertError:
        raise
    except Exception as error:  # the errors of HTTP, LFS and Xet share no narrower class
        raise DilbertError(f"{repo_id}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    if isinstance(error, HfHubHTTPError | httpx2.HTTPStatusError):
        status = error.response.status_code
        default = "the Hub failed; try later" if status >= 500 else "the Hub refused the request"
        reason = _one_line(getattr(error, "server_message", None) or error.response.text)
        return f"{_CAUSES.get(status, default)} (HTTP {status}{f': {reason}' if reason else ''})"
    if isinstance(error, httpx2.TransportError):
        return "the connection to the Hub failed or was dropped"
    if error.__cause__:  # the client wraps the failure of a large file's upload
        return _cause(error.__cause__)
    return f"the upload failed ({_one_line(str(error)) or type(error).__name__})"


def _one_line(reason: str) -> str:
    """A proxy may answer with a whole web page, and may repeat the request's token in it."""
    shown = "".join(filter(str.isprintable, visible_text(reason)))
    if token := get_token():
        shown = shown.replace(token, "(your token)")
    return textwrap.shorten(shown, _LONGEST_REASON)
