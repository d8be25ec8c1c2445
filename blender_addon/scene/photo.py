"""A photo's two layers: the one that it shows, and the background that is hidden behind foreground edges."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...backend.shot.folder import Shot
from .frames import Frame, load_image
from .graph import Value

FRINGE = 1 / 280  # of the longer side: how far an outline's colour is blurred into the background
OUTLINE = 1.08  # the least ratio of the depths on its two sides


def hidden_files(shot: Shot, look: str) -> tuple[Path, Path]:
    """Colour and depth. A look without the layer gives its own frame's, which say that nothing is hidden."""
    files = shot.behind_colour_file(look), shot.behind_depth_file()
    return files if all(map(Path.is_file, files)) else (shot.colour_file(0, look), shot.depth_file(0))


@dataclass(frozen=True)
class Front(Frame):
    """Near things take their fringes along, which would else stay on the background as ghostly outlines."""

    behind: Frame

    def depth(self, pixel: Value) -> Value:
        reach, depth = max(round(FRINGE * max(self.images.width, self.images.height)), 1), super().depth(pixel)
        for x, y in (-reach, 0), (reach, 0), (0, -reach), (0, reach):
            beside = pixel + self.graph.vector(x, y)
            near = super().depth(beside)
            is_in_front = near * OUTLINE < depth.math("MINIMUM", self.behind.depth(beside))
            depth = (near - depth).math("MULTIPLY_ADD", is_in_front, depth)
        return depth


def layers(frame: Frame, shot: Shot, look: str) -> tuple[Front, Frame]:
    name, (colour, depth) = f"{shot.manifest.name} hidden", hidden_files(shot, look)
    images = load_image(colour, f"{name} colour", "FILE"), load_image(depth, f"{name} depth", "FILE", is_data=True)
    behind = replace(frame, images=replace(frame.images, colour=images[0], depth=images[1]))
    return Front(frame.graph, frame.images, frame.table, frame.position, frame.step, behind), behind
