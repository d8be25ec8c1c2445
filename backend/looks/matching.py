"""Feature matching, after Kolkin et al. 2022: each cell of a picture is drawn towards its nearest in the painting."""

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from .pictures import Picture, shape_of
from .vgg import CELL, HALO, Vgg
from .windows import Window, windows

Cells = Float[Tensor, "*cell feature"]

CANDIDATES = 4096
POPULARITY_COST = 0.3  # of a candidate's best likeness, so that a few do not win everything
MATCH_EVERY = 3  # steps
CELLS_AT_ONCE = 512
BOLDNESS, BOLDEST = 0.3, 1.7  # the weight of the pull on a cell's length, and the ratio to its match's where it ends


class Candidates:
    """A random share of the cells of a painting and of its mirror image."""

    def __init__(self, vgg: Vgg, painting: Picture, random: torch.Generator) -> None:
        views = [painting, painting.flip(-1)] if painting[0].numel() < 2 * CANDIDATES * CELL**2 else [painting]
        cells = torch.cat([described(vgg, view).flatten(0, 1) for view in views])
        cells = cells[torch.randperm(len(cells), generator=random)[:CANDIDATES]]
        self.centre = cells.mean(0)
        self.lengths = (cells - self.centre).norm(dim=1, keepdim=True).clamp(min=1e-4)
        self.directions = F.normalize(cells - self.centre)


class Matching:
    """The style loss on one picture while it is optimised. It is computed only where there is need."""

    def __init__(self, vgg: Vgg, candidates: Candidates, picture: Picture, areas: list[Window]) -> None:
        self.vgg, self.candidates, self.areas = vgg, candidates, areas
        self.cells = described(vgg, picture)
        self.matches = torch.zeros(self.cells.shape[:2], dtype=torch.long, device=picture.device)
        self.steps = 0

    def loss(self, picture: Picture) -> Float[Tensor, ""]:
        """Has the gradient of the mean cosine distance, which is found a window at a time to bound memory."""
        if self.steps % MATCH_EVERY == 0:
            self.match()
        self.steps += 1
        padded = haloed(picture)
        gradient = torch.zeros_like(padded)
        for window in self.areas:
            part = window.with_halo(padded).detach().requires_grad_()
            cells = self.vgg.describe(part)
            self.cells[window.cells] = cells.detach()
            matches, candidates = self.matches[window.cells], self.candidates
            slope = distance_slope(
                cells.detach() - candidates.centre, candidates.directions[matches], candidates.lengths[matches]
            )
            window.with_halo(gradient).add_(torch.autograd.grad(cells, part, slope)[0])
        return (padded * gradient).sum() / self.matches.numel()

    def match(self) -> None:
        """Each side has its own mean taken off, which spreads the picture over the painting's whole range."""
        every = self.cells.flatten(0, 1)
        some, theirs = every[:: len(every) // 2048 | 1], self.candidates.directions.T
        centre = some.mean(0)
        handicap = -POPULARITY_COST * (F.normalize(some - centre) @ theirs).amax(0)

        def nearest(cells: Cells) -> Int[Tensor, " cell"]:
            return torch.addmm(handicap, F.normalize(cells - centre), theirs).max(1).indices

        for window in self.areas:
            ours = self.cells[window.cells]
            found = [nearest(part) for part in ours.flatten(0, 1).split(CELLS_AT_ONCE)]
            self.matches[window.cells] = torch.cat(found).view(ours.shape[:2])


def distance_slope(cells: Cells, wanted: Cells, wanted_length: Cells) -> Cells:
    """The gradient of the cosine distance to unit vectors. That alone leaves strokes faint, so they are also grown."""
    length = cells.norm(dim=-1, keepdim=True).clamp(min=1e-4)
    directions = cells / length
    growth = BOLDNESS * (1 - length / (BOLDEST * wanted_length)).clamp(min=0)
    return (directions * (directions * wanted).sum(-1, keepdim=True) - (1 + growth) * wanted) / length


def described(vgg: Vgg, picture: Picture) -> Cells:
    padded, everywhere = haloed(picture), windows(torch.ones_like(picture[:1]))
    cells = picture.new_empty(*(n // CELL for n in shape_of(picture)), vgg.features, dtype=vgg.dtype)
    for window in everywhere:
        cells[window.cells] = vgg.describe(window.with_halo(padded))
    return cells


def haloed(picture: Picture) -> Picture:
    """Zero padding would paint a frame around the picture, which later frames would show in mid-view."""
    return F.pad(picture, (HALO,) * 4, "reflect" if min(shape_of(picture)) > HALO else "replicate")
