"""The logs that this node has loaded, and the turn in which each is read and written."""
