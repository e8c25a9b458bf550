"""The rules and queries, one module for each noun. Nothing here does I/O, reads a clock or draws a random number."""
