"""The node's own policy, `bridge.toml`. What it does not name is denied."""
