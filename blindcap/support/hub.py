"""The Hugging Face Hub: checking a token early, uploading a finished folder, and fetching."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import (
    _CACHED_NO_EXIST,
    HfApi,
    errors,
    get_token,
    try_to_load_from_cache,
    utils,
)

from blindcap.support.errors import BlindcapError, first_line

logger = logging.getLogger(__name__)


def check_can_push(name: str, token: str | None = None) -> None:
    """Fail before the work, not after it."""
    try:
        utils.validate_repo_id(name)
    except errors.HFValidationError:
        raise BlindcapError(f"{name!r} is no Hub name. Write it like user/my-name.") from None
    token = token or get_token()
    if not token:
        raise BlindcapError(
            "Pushing to the Hub needs a token. Run `hf auth login`, or set HF_TOKEN."
        )
    try:
        account = HfApi(token=token).whoami()
    except Exception as error:  # Refusals and network faults share no base class.
        raise BlindcapError(
            f"The Hub did not confirm the token ({first_line(error)}). Check the network and "
            "`hf auth login`, or leave the push out and run `blindcap push` later."
        ) from None
    if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise BlindcapError("The Hub token is read-only. Run `hf auth login` with a write token.")


def push_folder(
    folder: Path,
    name: str,
    repo_type: str,
    files: Sequence[str],
    *,
    token: str | None = None,
    private: bool | None = None,
    revision: str | None = None,
) -> None:
    """Upload the named files of a folder in one commit."""
    api = HfApi(token=token)
    try:
        repo = api.create_repo(name, repo_type=repo_type, private=private, exist_ok=True)
        if revision:
            api.create_branch(repo.repo_id, branch=revision, repo_type=repo_type, exist_ok=True)
        api.upload_folder(
            repo_id=repo.repo_id,
            repo_type=repo_type,
            folder_path=folder,
            allow_patterns=list(files),
            revision=revision,
            commit_message=f"Upload the {repo_type} with blindcap",
        )
    except Exception as error:  # Refusals and network faults share no base class.
        retry = ["blindcap", "push", str(folder), name, *["--private"] * bool(private)]
        retry += ["--revision", revision] if revision else []
        raise BlindcapError(
            f"The upload to {name} failed ({first_line(error)}). {folder} is whole. "
            f"To retry: {shlex.join(retry)}"
        ) from None
    logger.info("Uploaded to %s", repo)


def fetch_optional(name: str, filename: str, repo_type: str) -> Path | None:
    """A file of a Hub repository, or None if the repository has no such file."""
    try:
        return Path(str(HfApi().hf_hub_download(name, filename, repo_type=repo_type)))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:  # Refusals and network faults share no base class.
        # Mirrors answer a plain 404, without the header that tells a missing file from a missing
        # repository. If it is the repository, loading the weights or the data will say so.
        if getattr(getattr(error.__cause__, "response", None), "status_code", None) == 404:
            return None
        if try_to_load_from_cache(name, filename, repo_type=repo_type) is _CACHED_NO_EXIST:
            return None
        raise BlindcapError(
            f"{name} is no folder here, and the Hub did not give it ({first_line(error)}). "
            "Check the path or name; a private one needs `hf auth login`."
        ) from None
