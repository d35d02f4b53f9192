"""The `audit` command: a tracked file against a person's review of it."""
