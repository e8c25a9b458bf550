"""The optional model: a worker process that judges claims after they are written, and what keeps it busy."""
