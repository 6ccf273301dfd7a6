"""Shows that downloads overlap, without timing them."""

from support.runner import finish
from support.server import Gate


def assert_fetched_at_once(rigup, site, *patterns):
    """Answers none of these paths until the install has asked for every one of them."""
    gates = {pattern: Gate() for pattern in patterns}
    for pattern, gate in gates.items():
        site.on(pattern, gate)
    with rigup.running("install") as process:
        for gate in gates.values():
            gate.wait_for_client()
        for gate in gates.values():
            gate.open()
        assert finish(process).returncode == 0
