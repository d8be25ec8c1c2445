"""What pycolmap makes of things, as JSON. It runs in a process of its own, because it clashes with torch on macOS."""

import json
import sys
from pathlib import Path

import numpy as np
import pycolmap


def described(model, binary_copy):
    reconstruction = pycolmap.Reconstruction(model)
    reconstruction.update_point_3d_errors()
    Path(binary_copy).mkdir(parents=True)
    reconstruction.write_binary(binary_copy)
    images = sorted(reconstruction.images.values(), key=lambda image: image.name)
    points = list(reconstruction.points3D.values())
    return {
        "valid": reconstruction.is_valid(),
        "names": [image.name for image in images],
        "world_from_camera": [image.cam_from_world().inverse().matrix().tolist() for image in images],
        "parameters": [image.camera.params.tolist() for image in images],
        "points": [point.xyz.tolist() for point in points],
        "track_lengths": [point.track.length() for point in points],
        "error": reconstruction.compute_mean_reprojection_error(),
    }


def lenses(names, rays, folder):
    """Writes a model with an image for each camera model, and gives the pixels of the rays in each."""
    reconstruction, pixels = pycolmap.Reconstruction(), []
    for index, name in enumerate(names, 1):
        camera = pycolmap.Camera.create_from_model_id(index, pycolmap.CameraModelId.__members__[name], 50, 64, 48)
        camera.params = camera.params + 0.04 * np.sin(1 + np.arange(len(camera.params)))
        reconstruction.add_camera_with_trivial_rig(camera)
        image = pycolmap.Image(name=f"{index}.png", camera_id=index, image_id=index)
        reconstruction.add_image_with_trivial_frame(image, pycolmap.Rigid3d())
        pixels.append(camera.img_from_cam(np.array(rays)).tolist())
    for kind, write in (("text", reconstruction.write_text), ("binary", reconstruction.write_binary)):
        (Path(folder) / kind).mkdir()
        write(Path(folder) / kind)
    return pixels


if __name__ == "__main__":
    name, *arguments = json.load(sys.stdin)
    json.dump({"described": described, "lenses": lenses}[name](*arguments), sys.stdout)
