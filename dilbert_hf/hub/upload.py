"""Pushing a checkpoint to the Hub: an allow-list of files, in one commit."""

import logging
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.card import CARD_NAME, PLACEHOLDER, is_edited, render_card
from dilbert_hf.hub.record import is_checkpoint_file, is_whole_checkpoint, read_record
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


def check_login(repo_id: str) -> str:
    """Raises unless the standard login has a token that may write. Returns the full id."""
    _check_name(repo_id)
    if not get_token():
        raise DilbertError(f"{repo_id}: no Hub token; run `hf auth login` or set HF_TOKEN")
    with _explained(repo_id):
        account = HfApi().whoami()
        repo_id = repo_id if "/" in repo_id else f"{account['name']}/{repo_id}"
        if _is_read_only(account.get("auth", {}).get("accessToken", {})):
            raise DilbertError(
                f"{repo_id}: your token is read-only; run `hf auth login` with one that may write"
            )
        try:
            HfApi().auth_check(repo_id, write=True)
        except HfHubHTTPError as error:
            if error.response.status_code == 403:  # a repository that is yet to be made gives 404
                raise
    return repo_id


def files_to_share(folder: Path, repo_id: str) -> dict[str, Path | bytes]:
    """By name in the repository. A run's folder stands for its tagger."""
    _check_name(repo_id)
    if (folder / "model" / "config.json").is_file():
        folder = folder / "model"
    record = read_record(folder)
    if record is None or not is_whole_checkpoint(folder):
        raise DilbertError(f"{folder}: not a whole checkpoint that dilbert trained")
    shared: dict[str, Path | bytes] = {
        path.name: path for path in sorted(folder.iterdir()) if is_checkpoint_file(path.name)
    }
    card = folder / CARD_NAME
    if card.exists() and is_edited(edited := card.read_bytes()):
        shared[CARD_NAME] = edited.replace(PLACEHOLDER.encode(), repo_id.encode())
    else:
        shared[CARD_NAME] = render_card(record, repo_id).encode()
    return shared


def push(folder: Path, repo_id: str, private: bool = False, revision: str | None = None) -> str:
    """Returns the commit's address. Nothing local changes, so a failed push can be repeated."""
    repo_id = check_login(repo_id)
    shared = files_to_share(folder, repo_id)
    api = HfApi()
    with _explained(repo_id):
        api.create_repo(repo_id, private=private or None, exist_ok=True)
        if private and not api.repo_info(repo_id).private:
            raise DilbertError(f"{repo_id}: is already public, so nothing was pushed")
        if revision not in (None, "main"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        card = shared[CARD_NAME]
        if (
            isinstance(card, bytes)
            and not is_edited(card)
            and _has_edited_card(api, repo_id, revision)
        ):
            logger.warning("%s: leaving the card as it was edited on the Hub.", repo_id)
            del shared[CARD_NAME]
        operations = [CommitOperationAdd(name, content) for name, content in shared.items()]
        message = "Upload a dilbert_hf checkpoint"
        commit = api.create_commit(repo_id, operations, commit_message=message, revision=revision)
    return commit.commit_url


def _is_read_only(token: dict[str, Any]) -> bool:
    if (scopes := token.get("fineGrained", {}).get("scoped")) is not None:
        return not any("write" in name for scope in scopes for name in scope["permissions"])
    return token.get("role") == "read"


def _has_edited_card(api: HfApi, repo_id: str, revision: str | None) -> bool:
    with TemporaryDirectory() as cache:
        if api.file_exists(repo_id, CARD_NAME, revision=revision):
            path = api.hf_hub_download(repo_id, CARD_NAME, revision=revision, cache_dir=cache)
            card = Path(path).read_bytes()
            return is_edited(card) and not _ONLY_METADATA.fullmatch(card)
    return False


def _check_name(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except ValueError:
        raise DilbertError(f"{repo_id}: not a Hub id such as my-name/my-model") from None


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
