"""What agents, setup and checks can see and change."""
