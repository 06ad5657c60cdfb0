"""The Work Center: server-rendered pages over the same selectors and services as MCP and REST."""
