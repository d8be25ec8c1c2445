"""What is installed, and whether it works. Nothing is downloaded."""

import platform
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import version

from . import __version__
from .errors import UserError

# Each distribution with compiled code, and the module that loads it.
LIBRARIES = {
    "torch": "torch",
    "numpy": "numpy",
    "scipy": "scipy.linalg",
    "opencv-python-headless": "cv2",
    "av": "av",
    "pillow": "PIL.Image",
    "pillow-heif": "pillow_heif",
    "openexr": "OpenEXR",
    "poselib": "poselib",
    "safetensors": "safetensors",
}


def findings(device_name: str) -> Iterator[str]:
    """Lines for the user. Raises at the first thing that is broken."""
    yield f"Stereopaint {__version__}, Python {platform.python_version()}, {platform.platform()}"
    for distribution, module in LIBRARIES.items():
        try:
            import_module(module)
            yield f"{distribution} {version(distribution)}"
        except (ImportError, OSError) as error:
            raise UserError(f"{distribution} does not load ({error}). Install Stereopaint again.") from error
    yield from device_findings(device_name)
    yield from weights_findings()


def device_findings(name: str) -> Iterator[str]:
    import torch
    import torch.nn.functional as F

    from .device import choose_device, network_dtype

    device = choose_device(name)
    dtype = network_dtype(device)
    model = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    yield f"Device: {device.type} ({model}), {str(dtype).removeprefix('torch.')}, {torch.get_num_threads()} CPU threads"
    ones = torch.ones(1, 8, 3, 3, device=device, dtype=dtype)
    if (total := F.conv2d(ones, ones).item()) != ones.numel():
        raise UserError(
            f"A convolution on {device} gave {total}, not {ones.numel()}. Update its driver, or use --device cpu."
        )
    yield "A convolution on it gives the right answer"


def weights_findings() -> Iterator[str]:
    from .looks.vgg import REPOSITORY, cache_file
    from .prior.model import BUILTIN_BACKBONE, HUB_MODEL
    from .weights import cached_weights

    present = {name: cached_weights(name) is not None for name in (HUB_MODEL, BUILTIN_BACKBONE)}
    present[REPOSITORY] = cache_file().exists()
    for name, is_present in present.items():
        yield f"Weights {name}: {'present' if is_present else 'not downloaded yet'}"
