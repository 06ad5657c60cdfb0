"""The fault run: many tasks while processes are killed and messages go astray. See docs/fault-run.md."""
