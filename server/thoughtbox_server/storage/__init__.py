"""The storage interfaces (logs, directory and cursors), and their SQLite and Redis back ends."""
