"""What sets the speech jobs off."""
