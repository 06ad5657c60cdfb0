"""The running Bridge: what it holds, and how it stays in step with its server."""
