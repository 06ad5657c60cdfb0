"""HeyAira at scale: many tasks, streams, nodes and bytes. Run `./dev python -m perf.scale --help`."""
