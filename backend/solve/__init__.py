"""From footage to a shot: tracks, then cameras, then depth."""
