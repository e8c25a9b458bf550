"""Full-text search. Each workspace has an index, which is a cache of its log on this node."""
