"""A model on loopback that speaks Anthropic's, OpenAI's and Google's APIs and says what a script tells it.

with ScriptedModel(steps(Shell("echo hi > a.txt"), Say("Done."))) as model:
    ...  # point a real CLI at model.url; tests.agent_clis.logins knows how
"""

from tests.scripted_model.script import Answer, Call, Refuse, Say, Shell, Turn, by_role, steps
from tests.scripted_model.server import ScriptedModel

__all__ = ["Answer", "Call", "Refuse", "Say", "ScriptedModel", "Shell", "Turn", "by_role", "steps"]
