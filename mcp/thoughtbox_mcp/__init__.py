"""The operations as two tools for a model, the same on every transport. Only `binding` imports the MCP SDK."""
