import pytest

from bridge.verification.inline_tests import drops_tested_module, with_tests_of

TESTS = b"""#[cfg(test)]\nmod tests {\n    #[test] // }\n    fn adds() { f(r#"}"#, '}', [0; 2]); }\n}"""


def test_rust_tests_are_put_back_around_new_code():
    work = b"fn new() {}\n#[test]\nfn b() {}\nfn last() {}\n"
    assert (
        with_tests_of("lib.rs", code=work, checks=TESTS + b"\nfn old() {}")
        == b"fn new() {}\n\nfn last() {}\n\n" + TESTS + b"\n"
    )


def test_a_change_to_the_code_alone_is_left_as_it_is():
    example = b"/// ```\n/// assert!(true);\n/// ```\n"
    work = example + b"fn new() {}\n" + TESTS
    assert with_tests_of("lib.rs", code=work, checks=example + b"fn old() {}\n" + TESTS) == work


def test_a_rust_module_may_be_moved_with_its_tests_but_not_dropped():
    base = {"src/lib.rs": b"pub mod calc;\nmod untested;\n", "src/calc.rs": TESTS, "src/untested.rs": b""}

    def drops(work):
        return drops_tested_module("src/lib.rs", base.get, (base | work).get, list(work))

    assert drops({"src/lib.rs": b""})
    assert drops({"src/lib.rs": b"#[cfg(not(test))]\npub mod calc;\n"})
    assert not drops({"src/lib.rs": b"pub(crate) mod calc;\n"})
    assert not drops({"src/lib.rs": b"mod sums;\n", "src/calc.rs": None, "src/sums.rs": TESTS})


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "piece", [b"#[a]", b"#[a]\n", b"/*", b'r#"', b'\\"', b"#[test] ", b"#[test] fn a() {}\n", b"pub "]
)
def test_no_source_stalls_the_bridge(piece):
    source = b"#[test]\n" + piece * 50_000
    assert TESTS in with_tests_of("lib.rs", code=source, checks=TESTS)
    base, work = {"lib.rs": b"mod a;", "a.rs": TESTS}, {"lib.rs": source}
    assert drops_tested_module("lib.rs", base.get, work.get, ["lib.rs"])
