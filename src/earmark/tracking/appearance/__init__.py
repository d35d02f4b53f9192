"""How far a video's re-identification vectors can be trusted to tell its animals apart."""
