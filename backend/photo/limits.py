"""What `--method artnv` cannot do. This needs only the standard library, so it can be asked before any work."""

from ..errors import UserError
from ..settings import LookSettings, describe

ARTNV_SETTINGS = ("method", "strength", "quality")


def check_method(settings: LookSettings, frames: int) -> None:
    if settings.method != "artnv":
        return
    if frames > 1:
        raise UserError(
            f"--method artnv paints one photo, and this footage has {frames} frames. "
            "Use --method paint, or solve a single frame, as with --frames 0."
        )
    changed = [each for each in describe(LookSettings) if getattr(settings, each.name) != each.default]
    if refused := [f"{each.label} ({each.option})" for each in changed if each.name not in ARTNV_SETTINGS]:
        raise UserError(f"--method artnv has no {' or '.join(refused)}. Keep the default there, or use --method paint.")
