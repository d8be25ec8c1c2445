"""RGB-D folders and COLMAP models, in and out."""
