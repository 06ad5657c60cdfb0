"""What `run` and `plan` share: choosing the node and the agents, and getting a request to the server."""
