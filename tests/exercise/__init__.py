"""The final exercise: nine scenarios over real MCP, HTTP, Postgres, Redis and a real Bridge."""
