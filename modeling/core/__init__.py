"""The mathematics: arrays in, arrays out. No Django."""
