"""Models of the sound: inversion, alignment and suggestions."""
