"""Making the backend's Python environment with uv, for the add-on and for start.py.

This runs before anything is installed, so it uses only the standard library, of Python 3.9 or later.
"""
