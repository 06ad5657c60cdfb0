import json

import pytest

from bridge.errors import Blocked
from bridge.repository import open_repository
from bridge.verification.review import Sources, rulings_in
from bridge.verification.trees import Trees
from tests.harness.repositories import Repository

GOOD = {"criterion": "goal", "result": "pass", "evidence": [{"path": "api/app.py"}]}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("user"), {"api/app.py": "één\r\ntwo", "empty": ""})
    head = repository.git("rev-parse", "HEAD")
    trees = Trees(open_repository(repository.path, tmp_path_factory.mktemp("state")).objects)
    sources = Sources(trees, head, head, "api", {})
    return lambda report: [sources.resolve(ruling) for ruling in rulings_in(report, ["goal"])]


def report(*results):
    return json.dumps({"results": results}).encode()


def citing(**citation):
    return report(GOOD | {"evidence": [GOOD["evidence"][0], citation]})


@pytest.mark.parametrize(
    ("document", "fault"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (report(GOOD) + report(GOOD), "not valid JSON"),
        (report(GOOD).replace(b'"result":', b'"result": "fail", "result":'), "same key twice"),
        (b"[]", "malformed"),
        (report(GOOD | {"result": "probably"}), "results.0.result"),
        (report(), "no result for 'goal'"),
        (report(GOOD, GOOD), "more than one result"),
        (report(GOOD, GOOD | {"criterion": "other"}), "not asked to judge, 'other'"),
        (report(GOOD | {"evidence": []}), "no evidence"),
        (citing(), "neither a path nor a check"),
        (citing(path="missing.py"), "not in the candidate"),
        (citing(path="../user/empty"), "not in the candidate"),
        (citing(path="/etc/passwd"), "not in the candidate"),
        (citing(path="api/app.py", lines=[2, 3]), "which has 2"),
        (citing(path="api/app.py", lines=[2, 1]), "lines 2 to 1"),
        (citing(path="api/app.py", lines=[0, 1]), "lines 0 to 1"),
        (citing(path="empty", lines=[1, 1]), "which has 0"),
        (citing(path="api", lines=[1, 1]), "which has 0"),
        (citing(check="tests"), "did not run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_report_is_invalid(judge, document, fault):
    with pytest.raises(Blocked, match=fault) as blocked:
        judge(document)
    assert blocked.value.failure.reason == "invalid_verdict"


def test_a_report_reads_the_same_however_it_was_saved(judge):
    loose = GOOD | {"result": "PASS", "feedback": None, "confidence": 1}
    saved = json.dumps({"results": [loose]}, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    assert judge(saved) == judge(report(GOOD))


def test_a_path_may_start_at_the_workdir_and_the_bridge_alone_names_its_object(judge):
    whole, lines = judge(citing(path="app.py", lines=[2], blob="0" * 40, excerpt="Forged"))[0].evidence
    assert (lines.path, lines.lines, lines.excerpt, lines.blob) == ("api/app.py", (2, 2), "two", whole.blob)
