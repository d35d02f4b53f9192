"""SLEAP labels files (.slp), read and written as columns."""
