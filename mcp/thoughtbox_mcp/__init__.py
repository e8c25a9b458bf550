"""The operations as two MCP tools, served over HTTP by the server and over stdio by the bridge."""
