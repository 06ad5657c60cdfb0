def split(cents, people):
    """Each person's share of a bill, in cents."""
    return [cents // people] * people
