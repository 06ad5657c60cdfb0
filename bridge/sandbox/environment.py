"""Which environment variables reach agents and checks, and which of their values are secrets."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

_BASICS = r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ"
_PROXIES = r"(?i:(HTTPS?|ALL|NO|FTP)_PROXY)"
_CERTIFICATES = (
    r"(NIX_)?SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA"
    r"|GIT_SSL_CA(INFO|PATH)|PIP_CERT|CARGO_HTTP_CAINFO|UV_(NATIVE_TLS|SYSTEM_CERTS)|(?i:NPM_CONFIG_CAFILE)"
)
_INDEXES = (
    r"PIP_(INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS|NO_INDEX|TRUSTED_HOST|DEFAULT_TIMEOUT|CONFIG_FILE)"
    r"|UV_(INDEX|DEFAULT_INDEX|INDEX_URL|EXTRA_INDEX_URL|INDEX_STRATEGY|FIND_LINKS|INSECURE_HOST|HTTP_TIMEOUT)"
    r"|UV_PYTHON_INSTALL_MIRROR|POETRY_REPOSITORIES_\w+_URL|(?i:NPM_CONFIG_REGISTRY)"
    r"|YARN_(REGISTRY|NPM_REGISTRY_SERVER)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)"
    r"|CARGO_REGISTRIES_\w+_INDEX|GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE)"
)
_TOOLCHAINS = (
    *("PYENV_ROOT", "NVM_DIR", "RUSTUP_HOME", "GOROOT", "JAVA_HOME", "VOLTA_HOME", "ASDF_DIR"),
    *("ASDF_DATA_DIR", "MISE_DATA_DIR", "RBENV_ROOT", "UV_PYTHON_INSTALL_DIR", "DEVELOPER_DIR", "SDKROOT"),
)
_VERSIONS = r"(PYENV|RBENV|ASDF_\w+)_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|GOTOOLCHAIN"
_DEFAULT = re.compile("|".join([_BASICS, _PROXIES, _CERTIFICATES, _INDEXES, _VERSIONS, *_TOOLCHAINS]))


def allowed_environment(source: Mapping[str, str], names: Iterable[str] = ()) -> dict[str, str]:
    """The part of `source` that is allowed by default, or by one of the policy's `names`."""
    named = set(names)
    return {name: value for name, value in source.items() if name in named or _DEFAULT.fullmatch(name)}


def surroundings(scratch: Path, *, seatbelt: bool) -> dict[str, str]:
    """Variables that steer programs away from the user's own settings and temporary folder."""
    variables = {"GIT_CONFIG_GLOBAL": str(scratch / "gitconfig"), "GIT_TERMINAL_PROMPT": "0"}
    if seatbelt:  # It can deny a folder, but cannot put an empty one in its place.
        names = ("TMPDIR", "TMPPREFIX", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
        variables |= dict.fromkeys(names, f"{scratch}/")
    return variables


def named_by_policy(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not _DEFAULT.fullmatch(name)}
