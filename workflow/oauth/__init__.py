"""OAuth 2.1 for MCP clients, on django-oauth-toolkit. Its tokens are good at /mcp and nowhere else."""
