"""Rules and statistics of rating. No Django."""
