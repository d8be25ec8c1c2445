"""Stereopaint's backend: footage -> shot -> look -> views.

Blender imports `errors`, `events`, `files`, `request`, `settings`, `stereo` and `shot.folder`, `shot.cameras`,
`shot.manifest` and `shot.report`. Those need only the standard library and NumPy.
"""

__version__ = "0.2.0"
