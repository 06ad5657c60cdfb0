"""One attempt on the node, from its assignment to its last event."""
