"""Artists' own keyframes: frames that were painted over by hand, spread through the shot."""
