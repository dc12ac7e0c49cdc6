"""Correcting a take: its labels, trim, masks, offsets and prompt, with a history that can be undone."""
