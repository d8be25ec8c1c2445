"""Files for other programs: video, images and exchange formats."""
