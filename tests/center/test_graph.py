from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from workflow.center.graph import HEIGHT, WIDTH, lay_out


@settings(derandomize=True, deadline=None)
@given(st.permutations(range(10)), st.sets(st.sampled_from(list(combinations(range(10), 2)))))
def test_boxes_never_overlap_and_edges_run_to_the_right(nodes, pairs):
    edges = tuple((nodes[a], nodes[b]) for a, b in pairs)
    layout = lay_out(sorted(nodes), edges)
    at = layout.corners
    assert all(at[parent][0] + WIDTH < at[child][0] for parent, child in edges)
    assert all(abs(a[0] - b[0]) > WIDTH or abs(a[1] - b[1]) > HEIGHT for a, b in combinations(at.values(), 2))
    assert all(0 < x < layout.width - WIDTH and 0 < y < layout.height - HEIGHT for x, y in at.values())
