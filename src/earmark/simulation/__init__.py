"""Seeded, made-up animals with known identities, for tests, benchmarks and the demo."""
