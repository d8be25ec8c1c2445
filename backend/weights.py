"""Pretrained weights from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from .errors import UserError
from .events import Event, Listener

WEIGHTS_FILE = "model.safetensors"


def cached_weights(repository: str) -> Path | None:
    cached = try_to_load_from_cache(repository, WEIGHTS_FILE)
    return Path(cached) if isinstance(cached, str) else None


def hub_weights(repository: str, tell: Listener) -> Path:
    """The repository's weights file. Once it is in the hub's cache, the network is not asked again."""
    if cached := cached_weights(repository):
        return cached
    stage = f"Downloading {repository}"
    tell(Event("progress", stage))
    try:
        path = hf_hub_download(repository, WEIGHTS_FILE)
    except Exception as error:  # the client's transports share no narrower base class
        raise UserError(
            f"Could not download {repository} from Hugging Face ({type(error).__name__}). "
            "Check the connection and the free disk space, and try again."
        ) from error
    tell(Event("progress", stage, 1, 1))
    return Path(path)
