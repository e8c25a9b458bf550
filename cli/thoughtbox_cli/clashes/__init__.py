"""Finding out, on the agents' machine, whether their worktrees would merge. See docs/agents.md."""
