"""The shot folder: what every stage, and Blender, reads and writes."""
