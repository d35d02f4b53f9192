"""Deleting doubtful predictions before tracking, when the user asks for it."""
