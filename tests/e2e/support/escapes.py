"""Archive members that aim at a folder of the test's own, outside the prefix."""

from support.entries import Hardlink, Symlink
from support.trees import snapshot


def climb_to(folder):
    """A relative path that reaches `folder` from any depth."""
    return "../" * 24 + str(folder.relative_to("/"))


NAME_ESCAPES = {
    "dot-dot": lambda folder: {f"{climb_to(folder)}/file": "x"},
    "inner-dot-dot": lambda folder: {f"lib/{climb_to(folder)}/file": "x"},
    "absolute": lambda folder: {f"{folder}/file": "x"},
}
ESCAPES = NAME_ESCAPES | {
    "absolute-symlink": lambda folder: {"door": Symlink(str(folder)), "door/file": "x"},
    "relative-symlink": lambda folder: {"door": Symlink(climb_to(folder)), "door/file": "x"},
    "symlink-chain": lambda folder: {
        "here": Symlink("."),
        "up": Symlink("here/.."),
        f"up/{folder.name}/file": "x",
    },
    "hard-link": lambda folder: {"twin": Hardlink(f"{climb_to(folder)}/precious")},
}


class Outside:
    def __init__(self, path):
        path.mkdir()
        self.path = path
        self._precious = path / "precious"
        self._precious.write_text("the user's own")
        self._before = snapshot(path)

    def assert_untouched(self):
        assert snapshot(self.path) == self._before
        assert self._precious.stat().st_nlink == 1
