"""The paths that decide what a check means, unless a task lists its own. In .gitignore syntax."""

DEFAULT_GUARDED = [
    "tests/",
    "test/",
    "test_*.py",
    "*_test.py",
    "conftest.py",
    "pyproject.toml",
    "package.json",
    "Makefile",
    "Cargo.toml",
    "go.mod",
    "*_test.go",
]
