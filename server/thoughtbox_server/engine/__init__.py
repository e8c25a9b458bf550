"""Runs commands against the logs: one writer for each loaded log, with batching, group commit and replay."""
