"""Reading the user's videos, image sequences and pictures."""
