"""The embedded stack: Postgres, Redis, web, worker and the local Bridge, under one supervisor."""
