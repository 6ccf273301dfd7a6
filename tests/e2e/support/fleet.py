"""What the tests of remote caches, bundles and pruning share."""

import contextlib

from support.runner import finish

NO_NETWORK = ("unshare", "-Urn")
MEBIBYTE = 1024 * 1024


def colleague(rigup, name):
    """Another machine of the fleet: the same project, certificates and remote cache, and an empty cache."""
    other = rigup.elsewhere(name)
    other.env |= {name: rigup.env[name] for name in ("SSL_CERT_FILE", "RIGUP_REMOTE_CACHE") if name in rigup.env}
    return other


def all_at_once(jobs):
    """Runs (machine, *arguments) jobs together. All have to succeed."""
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(machine.running(*arguments)) for machine, *arguments in jobs]
        results = [finish(process) for process in processes]
    for done in results:
        assert done.returncode == 0, done.stderr
    return results


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if "warning:" in line]


def only_warning(done):
    assert len(warnings_of(done)) == 1, done.stderr
    return warnings_of(done)[0]
