"""Cameras and depth."""
