"""Dense depth for known cameras: a single-image prior, fitted to the clip, then spread to every frame."""
