from heyaira.stack.pids import PROCESSES


def test_given_servers_replace_the_embedded_ones(private_stack, external_servers):
    stack = private_stack(env=external_servers).up()
    assert list(stack.cli_json("status")["processes"]) == list(PROCESSES[2:])
    assert not (stack.home.server / "postgres").exists()
    assert stack.run().wait().phase == "done"
    # A shell without those variables still finds the running stack's database.
    stack.cli("backup", "state.zip", env=dict.fromkeys(external_servers, ""))
    assert (stack.folder / "state.zip").exists()
