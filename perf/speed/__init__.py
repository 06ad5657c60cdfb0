"""HeyAira, the floor and the rivals on the same work, timed from outside: `./dev python -m perf.speed`."""
