"""Painting a shot."""
