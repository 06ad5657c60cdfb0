"""End-to-end tests: a real stack, sample repositories, synthetic agents and gates.

def test_correction(stack):
    task = stack.run(agent=by_attempt(WRONG, FIXES), check=CHECK).wait()
    assert task.phase == "done"
"""
