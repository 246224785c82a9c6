"""Keeping the rows of a sweep in a folder that survives a crash."""
