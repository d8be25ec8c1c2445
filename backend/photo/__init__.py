"""What only a photo has: a hidden layer behind its foreground, and the method of ArtNV."""
