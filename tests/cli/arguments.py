from tests.harness.agents import CHECK, FIXES


def crew(agent=FIXES):
    """A synthetic agent, judged by commands alone."""
    return ["--agent-command", agent, "--verifier", "none"]


def run(agent=FIXES, *more, check=CHECK):
    return ["run", "Make add.sh add", *crew(agent), *(["--check", check] if check else []), *more]
