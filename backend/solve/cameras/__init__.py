"""Cameras from feature tracks, by bundle adjustment. Sparse and in float64, so it stays on the CPU."""
