"""Blender's own PLY importer, on what `export --format ply` writes."""

import subprocess

import bpy
import numpy as np
from mathutils import Matrix


def test_the_points_arrive_in_colour_where_the_cloud_has_them(imported, points_of, backend_python, tmp_path):
    shot = imported("photo", "noise")
    command = [backend_python, "-m", "stereopaint", "export", shot.folder, tmp_path / "ply", "--format=ply"]
    subprocess.run([*command, "--look=noise"], check=True)
    points, colours = points_of(shot.cloud)
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "ply/000000.ply"), forward_axis="Y", up_axis="Z")
    mesh = bpy.context.object.data
    mesh.transform(Matrix(shot.cloud.matrix_world))
    places, paint = np.empty((len(mesh.vertices), 3)), np.empty((len(mesh.vertices), 4))
    mesh.vertices.foreach_get("co", places.ravel())
    mesh.color_attributes[0].data.foreach_get("color_srgb", paint.ravel())
    assert np.array_equal(np.rint(255 * paint[:, :3]), colours)
    distances = np.linalg.norm(points - shot.camera.matrix_world.translation[:], axis=1)
    assert (np.linalg.norm(places - points, axis=1) / distances).max() < 1e-3
