"""The paths that decide what a check means, unless a task lists its own. In .gitignore syntax."""

_TESTS = """
    tests/ test/ __tests__/ __mocks__/ e2e/ spec/**/*.rb *_spec.rb *_test.rb *_test.go tests.rs test.rs
    test.py tests.py test_*.py *_test.py test.sh test_*.sh test-*.sh *_test.sh *.bats
    spec/**/*.[jt]s test.c test_*.c *_test.c *_test.cc
    test.js test.[cm]js test-*.js *_test.[jt]s *.test.[jt]s *.test.[cm][jt]s *.test.[jt]sx
    *.spec.[jt]s *.spec.[cm][jt]s *.spec.[jt]sx *Test.java *Tests.java *Test.kt *Test.php *Tests.cs
"""
_EXPECTED_OUTPUT = "testdata/ __fixtures__/ __snapshots__/ *.snap *.golden *.expected expected/ expected.*"
_PYTHON = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc
    pyproject.toml setup.py setup.cfg uv.toml poetry.toml hatch.toml uv.lock poetry.lock .python-version
    mypy.ini .mypy.ini pyrightconfig.json ruff.toml .ruff.toml .flake8 .pylintrc .pre-commit-config.yaml
    sitecustomize.py sitecustomize/ usercustomize.py usercustomize/ *.pyc
    *.dist-info/ *.egg-info/ site-packages/ .venv/ .tox/ .nox/
"""
_NODE = """
    package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock node_modules/
    .npmrc .yarnrc .yarnrc.yml .yarn/ .pnpmfile.cjs pnpm-workspace.yaml bunfig.toml deno.json node.config.json
    jest.config.* jest.setup.* setupTests.* vitest.config.* vitest.setup.* vitest.workspace.* vite.config.*
    .mocharc.* ava.config.* .taprc karma.conf.* playwright.config.* cypress.config.* .nycrc* .c8rc*
    babel.config.* .babelrc* tsconfig*.json eslint.config.* .eslintrc* .eslintignore biome.json
"""
_MAKE = "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.yml CMakeLists.txt meson.build"
_CARGO = "Cargo.toml Cargo.lock build.rs .cargo/ rust-toolchain rust-toolchain.toml clippy.toml nextest.toml"
_GO = "go.mod go.work .golangci.*"
_OTHER = "pom.xml build.gradle* settings.gradle* gradlew mvnw Rakefile .rspec phpunit.xml* .gitattributes"

DEFAULT_GUARDED = " ".join([_TESTS, _EXPECTED_OUTPUT, _PYTHON, _NODE, _MAKE, _CARGO, _GO, _OTHER]).split()
