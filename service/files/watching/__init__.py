"""Keeping up with a folder in which people and loggers write."""
