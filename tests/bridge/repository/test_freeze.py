"""The files decide, whatever an agent did to its checkout."""

import os
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from bridge.repository import Repository, freeze
from tests.bridge.repository.workspaces import Workspace, sh
from workflow.protocol import limits

SECRET = "DATABASE_PASSWORD=correct-horse"


def test_nothing_written_is_no_change(shop):
    work = shop.work("touch add.sh; git commit -q --allow-empty -m empty")
    assert (work.commit, work.changed) == (shop.base, False)


def test_uncommitted_work_is_kept_in_the_users_repository_and_their_checkout_is_untouched(shop):
    shop.sh("echo mine > add.sh; echo staged > new; git add new")
    look = "git status --porcelain; git rev-parse HEAD; git branch; cksum .git/index .git/config add.sh"
    before, attempt = shop.sh(look), uuid4()
    work = shop.work("echo a > a.txt; rm test.sh", attempt=attempt)
    assert shop.changes(work) == {"a.txt": "added", "test.sh": "deleted"}
    assert shop.sh(f"git rev-parse refs/heyaira/1/work/{attempt}") == work.commit
    assert shop.sh(look) == before


@pytest.mark.parametrize(
    "mess",
    [
        "rm -rf .git",
        "rm -rf .git; echo 'gitdir: /nowhere' > .git",
        "rm -rf .git; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm anew",
        "touch .git/index.lock; echo junk > .git/index; echo junk > .git/HEAD",
        "rm .git/HEAD; mkfifo .git/HEAD",
        "git update-index --assume-unchanged add.sh",
        "git update-index --skip-worktree add.sh",
        "echo '*' > .git/info/exclude",
        "git checkout -q --orphan other; git commit -qam orphan",
        "git commit -qa --amend -m rewritten",
        "git commit -qam one; git reset -q --soft HEAD^; git checkout -q --detach",
        "git commit -qam one; rm -rf .git/objects/??",
        "mkfifo pipe .gitignore .gitattributes; mkdir d; mkfifo d/.gitignore",
        "chmod 000 add.sh new/file new; chmod 500 .",
        "git init -q new; git -C new add .; git -C new -c user.name=a -c user.email=a@b commit -qm nested",
        "git init -q new",
        "ln -s add.sh .gitmodules; mkdir .GIT; echo x > .GIT/config",
    ],
)
def test_whatever_state_git_is_left_in(shop, mess):
    work = shop.work(f"echo fixed > add.sh; mkdir new; echo new > new/file; {mess}")
    assert shop.changes(work) == {"add.sh": "changed", "new/file": "added"}
    assert shop.sh(f"git rev-parse {work.commit}^") == shop.base
    shop.sh("git fsck --strict")


def test_no_hook_filter_or_configuration_of_the_checkout_runs(shop, tmp_path):
    ran = tmp_path / "ran"
    shop.work(f"""
        echo change > add.sh; git commit -qam own; echo more > add.sh
        mkdir -p .git/hooks
        for hook in pre-commit post-commit post-index-change reference-transaction; do
            printf '#!/bin/sh\\ntouch {ran}' > .git/hooks/$hook; chmod +x .git/hooks/$hook
        done
        echo '* filter=x diff=x' | tee .gitattributes > .git/info/attributes
        for key in filter.x.clean filter.x.smudge diff.x.textconv core.fsmonitor; do
            git config $key 'touch {ran}'
        done""")
    assert not ran.exists()


@pytest.mark.parametrize("aged", [False, True])
def test_a_change_that_keeps_size_and_time_is_seen(shop, aged):
    checkout = shop.checkout()
    file = checkout.path / "add.sh"
    if aged:  # Git trusts a file's times only once they are a second older than its index.
        time.sleep(1.1)
        assert checkout.changed() == []
    status = file.stat()
    file.write_text(file.read_text().replace("-", "+"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert checkout.restore() == ["add.sh"]
    assert "-" in file.read_text()


def test_restoring_follows_no_link_out_of_the_checkout(tmp_path):
    shop = Workspace.made_in(tmp_path, {"src/a": "a", "b": "b", "c": "c"})
    checkout, outside = shop.checkout(), tmp_path / "outside"
    sh(
        f"mv src {outside}; ln -s {outside} src; echo x > src/a; rm b c; mkdir b; touch b/x; mkfifo c",
        checkout.path,
    )
    assert sorted(checkout.restore()) == ["b", "c", "src/a"]
    assert (checkout.changed(), (outside / "a").read_text()) == ([], "x\n")


def test_what_base_candidate_or_user_ignores_is_left_out(tmp_path):
    files = {".gitignore": "*.log\nbuild/\n!keep.log\n", "web/.gitignore": "/cache\n"}
    shop = Workspace.made_in(tmp_path, files, then="echo .idea > .git/info/exclude")
    work = shop.work("""echo '*.tmp' > .gitignore; rm web/.gitignore; mkdir build
        touch a.log :b.log keep.log a.tmp .idea build/out web/cache cache
        git add -f .; git commit -qm all""")
    expected = {".gitignore": "changed", "web/.gitignore": "deleted", "keep.log": "added", "cache": "added"}
    assert shop.changes(work) == expected
    assert shop.sh(f"git rev-parse {work.commit}^") == shop.base
    assert shop.changes(shop.work("touch later.log", start=work.commit)) == expected


def test_a_rule_that_hides_itself_does_not_overrule_the_base(tmp_path):
    shop = Workspace.made_in(tmp_path, {".gitignore": "*.log\n"})
    assert not shop.work(r"mkdir d; printf '!*.log\n.gitignore' > d/.gitignore; touch d/a.log").changed


def test_a_correction_that_ignores_its_earlier_litter_is_rid_of_it(shop):
    first = shop.work("mkdir build __pycache__; touch build/out __pycache__/a.pyc")
    assert shop.changes(first) == {"build/out": "added"}
    second = shop.work(r"printf 'build\n*.sh' > .gitignore; chmod 000 .gitignore", start=first.commit)
    assert shop.changes(second) == {".gitignore": "added"}


@pytest.mark.parametrize(
    "leak",
    [
        "true",
        "git add -f .env; git commit -qm secret",
        "git add -f .env; git commit -qm secret; git rm -q .env; git commit -qm gone",
        "cp .env settings; git add settings; git commit -qm secret; rm settings",
        'git commit -qam "$(cat .env)"',
        "mv .env settings",
        "sed s/DATA// .env > settings; git add settings; git commit -qm edited; rm settings",
        "mv .env settings; echo A=1 >> settings",
        "(echo '# notes'; cat .env) > notes.md",
        "sed s/DATA// .env > settings",
        "cut -d= -f2 .env > a; git add a; git commit -qm a; echo clean > a",
        "cut -d= -f2 .env >> test.sh; git commit -qam a; git checkout -q HEAD^ test.sh",
        "echo '!.env' > .gitignore; echo A=1 >> .env",
    ],
)
def test_no_commit_holds_a_copied_file(shop, leak):
    (shop.path / ".env").write_text(f"{SECRET}\n")
    work = shop.work(f"grep -q horse .env; echo fixed > add.sh; {leak}", copy=[".env"])
    assert shop.read(work, "add.sh") == b"fixed\n"
    assert "horse" not in shop.sh("git cat-file --batch-all-objects --batch")


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        (".env", "\ufeffAPP=storefront\r\nDB_PASSWORD=postgres\r\nSHOP_KEY='{}'\r\n"),
        (".env", "TEST_TOKEN=known-to-everyone\nURL=redis://me:{}@localhost\n"),
        ("local.json", '{{"key": "storefront_cache", "db": {{"password": "{}"}}}}'),
        ("local.yml", "name: storefront\ndb:\n  api_key: {}\n"),
        ("server.pem", "-----BEGIN KEY-----\n{}\n-----END KEY-----\n"),
    ],
)
def test_a_credential_is_masked_and_the_work_around_it_is_kept(tmp_path, name, saved):
    shop = Workspace.made_in(tmp_path, {"app": "known-to-everyone\n"})
    value, honest = "q7Zt0kW2mP9xV4bN8cR1s", "storefront_cache postgres known-to-everyone -----BEGIN KEY-----"
    (shop.path / name).write_text(saved.format(value), newline="")
    work = shop.work(f"echo {honest} {value} > app; chmod 400 app", copy=[name])
    assert shop.read(work, "app").decode() == f"{honest} [masked]*************\n"
    assert shop.notes == ["Masked in app: a secret that the agent was given."]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        (".env", "\ufeffDB_PASS={}\r\n"),
        (".env", "DB_PASSWORD_PROD='{}' # ours\n"),
        (".env", "URL=mysql://shop:{}@localhost\n"),
        ("local.yml", "db:\n  password: {} # ours\n"),
        ("local.json", '{{"db": {{"pwd": "{}"}}}}'),
        ("local.py", "DB = {{\n    'PASSWORD': '{}',\n}}\n"),
        ("my.cnf", "[client]\npassword = {}\n"),
        (".netrc", "machine shop login me password {}\n"),
        (".pgpass", "localhost:5432:shop:me:{}\n"),
        ("db_password.txt", "{}\n"),
    ],
)
def test_a_short_password_is_masked_however_it_was_saved(shop, name, saved):
    (shop.path / name).write_text(saved.format("hunter2"), newline="")
    work = shop.work("echo 'use hunter2, not hunter21' > a; git add a; git commit -qm a", copy=[name])
    assert shop.read(work, "a") == b"use *******, not hunter21\n"
    assert "hunter2," not in shop.sh("git cat-file --batch-all-objects --batch")


def test_a_password_that_is_a_word_or_number_is_masked_only_where_it_stands_as_one(shop):
    leaks = ["dragon", 'connect("me", "dragon")', "P=dragon", "mysql -pdragon shop", "x://me:dragon@host"]
    leaks += ["The password is dragon.", "pin_token = 4711"]
    honest = ["The dragon sleeps.", "dragon.fly()", "passenger_dragons", "port = 4711", "'snapdragon'"]
    honest += ["https://example.com/dragon/cart", "def test_passes(dragon):", "check_password(dragon)"]
    script = f"printf '%s\\n' {shlex.join(leaks + honest)} > a"
    work = shop.work(script, given={"PGPASSWORD": "dragon", "SIM_PIN": "4711"})
    masked = [line.replace("dragon", "******").replace("4711", "****") for line in leaks]
    assert shop.read(work, "a").decode().splitlines() == masked + honest


def test_of_allowed_variables_only_the_credentials_are_masked(shop):
    secret = {"STRIPE": "sk_live_4eC39HqLyjW1", "GH_TOKEN": "correct-horse", "SIGNING_KEY": "plain-but-long"}
    urls = {"DATABASE_URL": "postgres://shop:{}@db/shop", "https_proxy": "http://me:{}@localhost:1"}
    plain = {
        "DEBUG": "true",
        "PORT": "3000",
        "HOST": "localhost",
        "AWS_REGION": "eu-central-1",
        "DJANGO_SETTINGS_MODULE": "shop.settings.test",
        "REPO": "ssh://git@localhost/shop",
        "SORT_KEY": "created_at",
        "MAX_TOKEN": "4096",
        "EOS_TOKEN": "stop",
        "USE_TOKEN": "false",
        "TEST_DB": "postgres://postgres:postgres@db/a",
        "TOKEN_FILE": "/run/a1b2c3d4e5f6/token",
        "API_TOKEN": "${TOKEN}",
        "MODEL": "Llama-3-8B-Instruct",
    }
    given = secret | {name: url.format("s3cr3t") for name, url in urls.items()} | plain
    lines = [f"{name}={value}" for name, value in given.items()]
    work = shop.work(f"printf '%s\\n' {shlex.join(lines)} > a", given=given)
    expected = {name: "[masked]".ljust(len(value), "*") for name, value in secret.items()}
    expected |= {name: url.format("******") for name, url in urls.items()} | plain
    assert dict(line.split("=", 1) for line in shop.read(work, "a").decode().splitlines()) == expected


def test_in_a_large_copied_folder_keys_are_secrets_and_code_is_not(shop):
    shop.sh(
        f"mkdir lib; for n in $(seq {limits.SECRET_FILES}); do echo 'exports.a = require(b);' > lib/$n; done"
    )
    shop.sh(f"echo {SECRET} > lib/server.key")
    work = shop.work("(echo mine; cat lib/1) > code; cp lib/2 copy; cat lib/*.key >> add.sh", copy=["lib"])
    assert shop.changes(work) == {"code": "added", "add.sh": "changed"}
    assert shop.read(work, "code") == b"mine\nexports.a = require(b);\n"
    assert b"horse" not in shop.read(work, "add.sh")


def test_links_inside_a_copied_folder_stay_links(shop):
    shop.sh("mkdir -p lib/bin lib/tool; echo tool > lib/tool/cli; echo outer > outer")
    shop.sh("cd lib; ln -s ../tool/cli bin/cli; ln -s tool alias; ln -s ../outer outer")
    work = shop.work("(readlink lib/bin/cli; cat lib/alias/cli lib/outer) > seen", copy=["lib"])
    assert (shop.changes(work), shop.read(work, "seen")) == ({"seen": "added"}, b"../tool/cli\ntool\nouter\n")


def test_a_copy_of_a_tracked_example_does_not_hold_back_edits_to_that_example(tmp_path):
    shop = Workspace.made_in(tmp_path, {".env.example": f"{SECRET}\n"}, then="cp .env.example .env")
    assert shop.changes(shop.work("echo B=2 >> .env.example", copy=[".env"])) == {".env.example": "changed"}


def test_copying_follows_no_link_of_the_candidates(shop, tmp_path):
    shop.sh(f"mkdir config {tmp_path}/outside; echo {SECRET} > config/local")
    checkout = shop.checkout(shop.work(f"ln -s {tmp_path}/outside config").commit)
    assert checkout.copy_in(["config"]) == []
    assert not any((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("tidy", ["true", "git gc -q"])
def test_an_agents_own_commits_are_kept_and_leftovers_go_on_top(shop, tidy):
    work = shop.work(
        f"echo 1 > a; git add a; git commit -qm First; echo 2 > a; git commit -qam Second; {tidy}; touch b"
    )
    assert shop.sh(f"git log --format=%s {work.commit}").split() == ["Work", "Second", "First", "Change"]
    clean = shop.work("echo 1 > a; git add a; git commit -qm Only")
    assert shop.sh(f"git log --format=%s {clean.commit}").split() == ["Only", "Change"]


def test_what_setup_leaves_is_not_the_agents_work(shop):
    checkout = shop.checkout()
    sh("echo rewritten > add.sh; touch lock other; git init -q vendor; touch vendor/file", checkout.path)
    checkout.after_setup()
    sh("echo mine > other", checkout.path)
    assert shop.changes(freeze(checkout, 1, uuid4(), "Work").work) == {"other": "added"}


def test_result_files_must_be_in_the_commit_and_not_blank(shop):
    script = r"""echo ok > a; printf '\357\273\277 \r\n' > blank
        ln -s a link; ln -s /etc/passwd out; mkdir d; touch d/f"""
    work = shop.work(script, results=["a", "blank", "link", "out", "d", "absent"])
    assert work.missing_results == ["blank", "out", "d", "absent"]


def test_a_restarted_bridge_freezes_what_the_dead_one_left(shop):
    (shop.path / ".env").write_text(SECRET)
    checkout = shop.checkout()
    checkout.copy_in([".env"])
    sh("echo half > a.txt; mv .env moved; git add a.txt; git commit -qm Half", checkout.path)
    (checkout.control / "index.lock").touch()
    restarted = Repository(shop.path, shop.bridge.state).checkouts
    (name,) = restarted.names()
    assert shop.changes(freeze(restarted.reopen(name), 1, uuid4(), "Work").work) == {"a.txt": "added"}


def test_slots_work_side_by_side(shop):
    with ThreadPoolExecutor(8) as slots:
        works = list(slots.map(lambda n: shop.work(f"echo same > same; touch f{n}", task=n), range(8)))
    assert [sorted(shop.changes(work)) for work in works] == [[f"f{n}", "same"] for n in range(8)]
    assert shop.bridge.checkouts.names() == []
