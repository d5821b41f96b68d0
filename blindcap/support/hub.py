"""The Hugging Face Hub: checking a token early, uploading a finished folder, and fetching."""

from __future__ import annotations

import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import (
    _CACHED_NO_EXIST,
    CommitOperationAdd,
    HfApi,
    errors,
    get_token,
    try_to_load_from_cache,
    utils,
)

from blindcap.support.errors import BlindcapError, first_line

logger = logging.getLogger(__name__)

_REFUSED = (401, 403)
_NAME_IN_CARD = re.compile(
    r'(?<=from_pretrained\(")[^"]*|(?<=blindcap blind --model ).*?(?= --ref)'
)


class NotInCache(BlindcapError):
    """Offline, a model is there, but nothing tells whether it has a certain file."""


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


@contextmanager
def _asking(name: str) -> Iterator[None]:
    try:
        yield
    except BlindcapError:
        raise
    except Exception as error:  # Refusals and network faults share no base class.
        if _status(error) in _REFUSED:
            raise BlindcapError(
                f"The Hub token cannot write to {name} (status {_status(error)}). Check the name, "
                "or run `hf auth login` with a token that has write access to it."
            ) from None
        raise BlindcapError(
            f"The Hub did not confirm the token ({first_line(error)}). Check the network and "
            "`hf auth login`, or leave the push out and run `blindcap push` later."
        ) from None


def _check_repository(api: HfApi, name: str, repo_type: str, private: bool | None) -> None:
    try:
        is_public = api.repo_info(name, repo_type=repo_type).private is False
    except errors.RepositoryNotFoundError:
        return
    if private and is_public:
        raise BlindcapError(
            f"{name} exists and is public, so the upload would not be private. Make it private in "
            "its settings on the Hub, or choose another name."
        )
    try:
        api.auth_check(name, repo_type=repo_type, write=True)
    except errors.HfHubHTTPError as error:
        if _status(error) in _REFUSED:  # A mirror may not offer this check at all.
            raise


def check_can_push(
    name: str, repo_type: str, token: str | None = None, private: bool | None = None
) -> None:
    """Fail before the work, not after it. This changes nothing on the Hub."""
    try:
        utils.validate_repo_id(name)
    except errors.HFValidationError:
        raise BlindcapError(f"{name!r} is no Hub name. Write it like user/my-name.") from None
    if not (token or get_token()):
        raise BlindcapError(
            "Pushing to the Hub needs a token. Run `hf auth login`, or set HF_TOKEN."
        )
    api = HfApi(token=token or get_token())
    with _asking(name):
        account = api.whoami()
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise BlindcapError(
                "The Hub token is read-only. Run `hf auth login` with a write token."
            )
        _check_repository(
            api, name if "/" in name else f"{account['name']}/{name}", repo_type, private
        )


def claim_repository(name: str, repo_type: str, token: str | None, private: bool | None) -> str:
    """Create it if it is new, the one sure test that the token may. Returns its full name.

    A new one is public only where `private` is False. One that exists stays as it is.
    """
    api = HfApi(token=token)
    with _asking(name):
        full_name = api.create_repo(
            name, repo_type=repo_type, private=private is not False, exist_ok=True
        ).repo_id
        _check_repository(api, full_name, repo_type, private)
    return str(full_name)


def push_folder(
    folder: Path,
    name: str,
    repo_type: str,
    files: Sequence[str],
    *,
    token: str | None = None,
    private: bool | None = None,
    revision: str | None = None,
    into: str = "",
) -> None:
    """Upload the files that match these patterns in one commit, `into` a folder there."""
    api = HfApi(token=token)
    try:
        name = claim_repository(name, repo_type, token, private)
        is_private = api.repo_info(name, repo_type=repo_type).private
        if revision and not revision.startswith("refs/"):  # A pull request is no branch.
            api.create_branch(name, branch=revision, repo_type=repo_type, exist_ok=True)
        paths = [p for pattern in files for p in folder.glob(pattern) if ".." not in pattern]
        additions = [
            CommitOperationAdd(
                Path(into, path.relative_to(folder)).as_posix(), _content(path, name)
            )
            for path in paths
        ]
        message = f"Upload the {repo_type} with blindcap"
        api.create_commit(
            name, additions, commit_message=message, repo_type=repo_type, revision=revision
        )
    except Exception as error:  # Refusals and network faults share no base class.
        retry = ["blindcap", "push", str(folder), name]
        retry += [] if private is None else ["--private" if private else "--public"]
        retry += ["--revision", revision] if revision else []
        raise BlindcapError(
            f"The upload to {name} failed ({first_line(error)}). {folder} is whole. "
            f"To retry: {shlex.join(retry)}"
        ) from None
    logger.info("Uploaded to %s, which is %s.", name, "private" if is_private else "public")


def _content(path: Path, repository: str) -> Path | bytes:
    """On the Hub, a card's examples name the repository, and not the folder that it came from."""
    if path.name != "README.md":
        return path
    return _NAME_IN_CARD.sub(repository, path.read_text(encoding="utf-8")).encode()


def fetch_optional(name: str, filename: str, repo_type: str) -> Path | None:
    """A file of a Hub repository, or None if the repository has no such file."""
    try:
        return Path(str(HfApi().hf_hub_download(name, filename, repo_type=repo_type)))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:  # Refusals and network faults share no base class.
        # Mirrors answer a plain 404, without the header that tells a missing file from a missing
        # repository. If it is the repository, loading the weights or the data will say so.
        if _status(error.__cause__) == 404:
            return None
        if try_to_load_from_cache(name, filename, repo_type=repo_type) is _CACHED_NO_EXIST:
            return None
        if isinstance(try_to_load_from_cache(name, "config.json", repo_type=repo_type), str):
            raise NotInCache(
                f"{name} is in the cache without its {filename}, and the Hub cannot be asked for "
                "it. Run once with a network, or give a folder with all the model's files."
            ) from None
        raise BlindcapError(
            f"{name}: no such folder exists here, and the Hub did not give it "
            f"({first_line(error)}). Check the path or name; a private one needs `hf auth login`."
        ) from None
