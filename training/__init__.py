"""Making the built-in depth head. backend/prior/MODEL_CARD.md has the commands."""
