import torch
from stereopaint.descent import Adam


def test_steps_are_those_of_torchs_own_adam():
    ours, theirs = (torch.linspace(-1, 2, 5).requires_grad_() for _ in range(2))
    descent, reference = Adam([ours], (0.8, 0.95)), torch.optim.Adam([theirs], 0.1, (0.8, 0.95))
    for _ in range(10):
        descent.step(ours.sin().sum(), 0.1)
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)
