"""The MCP door, at /mcp: stateless streamable HTTP with JSON replies."""
