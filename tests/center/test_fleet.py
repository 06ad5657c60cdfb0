import re

from tests.server.factories import NodeFactory
from workflow.protocol import limits

FORM = {"goal": "Add up.", "criterion_kind": "command", "criterion_text": "true"}


def test_a_fleet_comes_in_pages_and_any_node_can_be_reached(client, room):
    report = room.node.report
    for number in range(limits.NODES_AT_ONCE + 10):
        own = report | {"workspaces": [report["workspaces"][0] | {"name": f"w{number}"}]}
        room.project.nodes.add(NodeFactory(name=f"a{number:02}", report=own))
    first = room.call("project_overview")
    rest = room.call("project_overview", cursor=first.next)
    assert (len(first.nodes), len(rest.nodes), rest.next) == (limits.NODES_AT_ONCE, 11, None)
    for narrowed in ({"node": "a59"}, {"workspace": "w59"}):
        assert [node.name for node in room.call("project_overview", **narrowed).nodes] == ["a59"]

    more = re.search(r'href="([^"]*)">More nodes', client.get("/nodes").text)[1].replace("&amp;", "&")
    assert [client.get(path).text.count('class="card"') for path in (more, "/nodes?search=A59")] == [11, 1]
    assert '<input name="place"' in client.get("/tasks/new").text
    assert room.get(room.start("Far", dispatch={"workspace": "w59", "worker": "claude"})).node == "a59"
    assert "and others" in client.post("/tasks/new", FORM | {"place": "nowhere/w1"}).text
