import re
from contextlib import contextmanager

import pytest

KERNEL_COMPLAINT = re.compile(r"WARNING:|BUG:|Call Trace|blocked for more than|self-detected stall")


@pytest.fixture(scope="session")
def guest(boot):
    """As `boot`, and the test fails if the guest's kernel complains."""

    @contextmanager
    def watched(*arguments, **overrides):
        with boot(*arguments, **overrides) as machine:
            yield machine
            assert not KERNEL_COMPLAINT.search(machine.console_log()), machine.console_log()

    return watched
