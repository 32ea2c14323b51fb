"""Find a model in a folder or on the Hugging Face Hub, without loading torch."""

import hashlib
import os
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from framellm.errors import FramellmError
from framellm.storage import lack_of_room

CUT_DOWNLOAD = "If a download broke off, check the connection and the free space, and run the command again."
_CACHED_SECONDS, _MISSING_SECONDS = 5, 60
_ASK_AGAIN_SECONDS = 600


@dataclass(frozen=True)
class Pretrained:
    """`revision` is the commit of a model on the Hub, or a fingerprint of the weights in a folder."""

    name: str
    revision: str

    @property
    def options(self) -> dict[str, Any]:
        """For `from_pretrained`."""
        if Path(self.name).is_dir():
            return {"revision": None, "trust_remote_code": False}
        return {"revision": self.revision, "trust_remote_code": False, "local_files_only": _offline(self.name)}

    @property
    def location(self) -> str:
        """The name, or the cached copy while the Hub is out of reach."""
        cached = _snapshots(self.name) / self.revision
        return str(cached) if self.options.get("local_files_only") else self.name


def find_model(name: str, example: str, revision: str | None = None) -> Pretrained:
    """`example` is an open model to suggest when this one cannot be had."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise FramellmError(f"{name} holds no config.json. Give the folder of a model whose training has finished.")
        return Pretrained(str(folder.resolve()), fingerprint(folder))
    try:
        pinned = bool(revision and (_snapshots(name) / revision / "config.json").is_file())
        config = hf_hub_download(name, "config.json", revision=revision, local_files_only=pinned or _offline(name))
    except errors.GatedRepoError:
        raise FramellmError(
            f"{name} is gated. Accept its licence at https://huggingface.co/{name} and run `hf auth login`, "
            f"or use an open model such as {example}."
        ) from None
    except Exception as error:  # Also whatever the Hub's HTTP client raises, which changes between its releases.
        if cause := lack_of_room(str(error)):
            raise FramellmError(f"Cannot fetch {name}: {cause}. Free some space in {constants.HF_HUB_CACHE}.") from None
        raise FramellmError(
            f"Cannot find the model {name!r}, as a folder or on the Hugging Face Hub. Check the spelling and the "
            f"connection, and run `hf auth login` if it is private or gated. An open model is {example}."
        ) from error
    return Pretrained(name, Path(config).parent.name)


def _snapshots(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")


def _offline(name: str) -> bool:
    """Left to find out for themselves, the libraries try again for each file, and some wait for ever."""
    if constants.HF_HUB_OFFLINE:
        return True
    if not any(_snapshots(name).glob("*/*.safetensors")):
        return _unanswered(name, cached=False)
    return _lately_unanswered(name, time.monotonic() // _ASK_AGAIN_SECONDS)


@lru_cache
def _lately_unanswered(name: str, _period: float) -> bool:
    return _unanswered(name, cached=True)


def _unanswered(name: str, cached: bool) -> bool:
    seconds = _CACHED_SECONDS if cached else max(_MISSING_SECONDS, constants.HF_HUB_ETAG_TIMEOUT)
    try:
        # A login page of a public network names no commit.
        return get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=seconds).commit_hash is None
    except errors.HfHubHTTPError:
        # With nothing to fall back on, the download itself tries again, or says what is wrong.
        return cached
    except Exception:
        return True


def fingerprint(folder: Path) -> str:
    """Samples the weights, since reading 16 GB would take longer than loading them."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            for offset in range(0, size, max(4096, size // 1024)):
                file.seek(offset)
                digest.update(file.read(4096))
    return f"weights-{digest.hexdigest()[:16]}"
