"""From a model's name to its files, and to the folder where we keep what we make of them."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from omoide.core.cache import cache_folder, replacing, stamp
from omoide.core.errors import ModelError
from omoide.models.card import METHOD_FILE

# Raise this when cards or graphs change, so that older ones, and their keys, go unused.
PREPARATION_VERSION = 4

_SMALL_FILES = ["*.jinja", "*.json", "*.model", "*.spm", "*.txt"]
_SMALL_FILES += [
    "[0-9]_*/config.json",
    "[0-9]_*/model.safetensors",
]  # sentence-transformers' modules
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])  # in order of preference


@dataclass(frozen=True)
class Checkpoint:
    name: str
    files: Path  # as transformers saved them
    digest: str  # of the weights, the configuration and the tokenizer

    @property
    def prepared(self) -> Path:
        return cache_folder("models", self.digest)

    @property
    def config(self) -> dict[str, Any]:
        return dict(json.loads((self.files / "config.json").read_text(encoding="utf-8")))

    def copy(self, folder: Path) -> None:
        for path in _files(self.files):
            shutil.copyfile(path, folder / path.name)


def find_checkpoint(name: str) -> Checkpoint:
    """Find a model. One that was seen before costs no download and no hashing."""
    local = Path(name).expanduser()
    is_local = local.is_dir()
    key = hashlib.sha256(str(local.resolve() if is_local else name).encode(errors="replace"))
    note = cache_folder("models") / f"{key.hexdigest()[:32]}.json"
    try:
        known = json.loads(note.read_text())
        if known["stamps"] == _stamps(Path(known["files"])):
            return Checkpoint(name, Path(known["files"]), known["digest"])
    except (OSError, ValueError, KeyError):
        pass  # No note, or none that still holds.

    folder = local.resolve() if is_local else _download(name)
    if not (folder / "config.json").is_file() or not _weights(folder):
        raise ModelError(
            f"{name} has no config.json or no PyTorch weights; "
            "name a model that transformers saved with save_pretrained."
        )
    stamps = _stamps(folder)
    digest = hashlib.sha256(str(PREPARATION_VERSION).encode())
    for path in _files(folder):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    checkpoint = Checkpoint(name, folder, digest.hexdigest()[:32])
    with replacing(note) as partial:
        known = {"files": str(folder), "stamps": stamps, "digest": checkpoint.digest}
        partial.write_text(json.dumps(known))
    return checkpoint


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.is_dir():
        with filelock.FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                with replacing(folder) as partial:
                    partial.mkdir()
                    make(partial)
    return folder


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (_matching(folder, patterns) for patterns in _WEIGHTS)), [])


def _files(folder: Path) -> list[Path]:
    small = [path for path in _matching(folder, _SMALL_FILES) if path.name != METHOD_FILE]
    return small + _weights(folder)


def _stamps(folder: Path) -> list[str]:
    return [str(PREPARATION_VERSION), *(f"{path.name}:{stamp(path)}" for path in _files(folder))]


def _download(name: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        for weights in _WEIGHTS:
            wanted = _SMALL_FILES + weights
            folder = Path(
                snapshot_download(name, allow_patterns=wanted, ignore_patterns=["[!0-9]*/*"])
            )
            if _weights(folder):
                break
    except errors.GatedRepoError as error:
        raise ModelError(
            f"The model {name} is gated; accept its terms on huggingface.co and set HF_TOKEN."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(
            f"There is no model named {name}, as a folder or on huggingface.co; check the name."
        ) from error
    except Exception as error:  # The client's transport has errors of its own.
        raise ModelError(
            f"The model {name} could not be downloaded from huggingface.co; check its name and "
            "your connection, or pass --model with a folder that holds it."
        ) from error
    return folder
