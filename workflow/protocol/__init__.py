"""What crosses the wire between operators, the server and nodes. Nothing here imports Django."""
