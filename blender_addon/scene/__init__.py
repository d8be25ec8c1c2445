"""A shot as ordinary Blender data, which plays and renders without the add-on."""
