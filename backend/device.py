"""Choosing the processor, and the number format that is fastest on it."""

import torch

from .errors import UserError


def choose_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    for candidate in present if name == "auto" else [name]:
        if present[candidate] and computes(torch.device(candidate)):
            return torch.device(candidate)
    raise UserError(f"PyTorch cannot compute on {name} here. Use --device auto, or see `stereopaint doctor`.")


def computes(device: torch.device) -> bool:
    """A PyTorch build that is too new for a card still calls it available, and fails in its first kernel."""
    try:
        return (torch.ones(2, 2, device=device) @ torch.ones(2, 2, device=device)).sum().item() == 8
    except RuntimeError:
        return False


def compute_alone() -> None:
    """For one of several threads that each have a frame. Small operations spread poorly over the cores."""
    torch.get_num_threads()  # a thread's first call would undo the next line
    torch.set_num_threads(1)


def network_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # pyright: ignore[reportPrivateUsage]
    return torch.bfloat16 if native else torch.float32
