"""Rendering a shot's point clouds from any camera."""
