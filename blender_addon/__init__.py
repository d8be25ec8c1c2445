"""The Blender side: the scene that shows a shot, the user's settings, and the backend's environment and jobs.

This file imports nothing, so that `installer` and `job` work in any Python, without bpy.
"""
