"""A memory as MCP tools. It is opened read-only, so a robot may write to the file meanwhile."""
