"""A generated scene and painting, for the demo and the tests."""
