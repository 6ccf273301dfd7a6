"""`rigup licenses`."""

import pytest

from support.bills import texts_by_package
from support.conda import Package
from support.cuda import Redist
from support.entries import script, tar_bytes
from support.runner import assert_mentions
from support.wheels import Sdist, Wheel


class Licensed(Package):
    """Has `index["texts"]` in its info folder."""

    def _metadata(self, payload):
        return super()._metadata(payload) | self.index["texts"]


class LicensedSdist(Sdist):
    def archive(self):
        files = {"PKG-INFO": self.metadata(), "COPYING": "of the sdist"}
        backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        return tar_bytes(
            {f"{self.stem}/{path}": text for path, text in (files | {"pyproject.toml": backend}).items()}, "gz"
        )


@pytest.fixture
def licensed(rigup, channel):
    channel.publish(
        Licensed("new", index={"texts": {"info/licenses/third/party.txt": "of the new"}}),
        Licensed("old", suffix=".tar.bz2", legacy=True, index={"texts": {"info/LICENSE.txt": "of the old"}}),
        Package("bare"),
    )
    rigup.recipe("conda: [new, old, bare]")


def test_prints_the_texts_and_names_who_has_none(rigup, licensed):
    done = rigup.ok("licenses")
    assert_mentions(done.stdout, "new 1.0 (conda)", "Licence: MIT", "of the new", "of the old", "ships no licence")
    assert done.stderr.splitlines()[-1].endswith("no licence text is shipped with bare")


def test_writes_a_folder_and_keeps_other_files(rigup, licensed):
    rigup.write("notices/mine", "kept")
    for _ in range(2):
        listed = rigup.json("licenses", "-o", "notices")
    folder = rigup.project / "notices"
    written = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    assert written == {
        "mine": "kept",
        "conda/new/info/licenses/third/party.txt": "of the new",
        "conda/old/info/LICENSE.txt": "of the old",
    }
    assert {file["file"] for each in listed for file in each["files"]} == written.keys() - {"mine"}


def test_info_folder_is_not_installed(rigup, licensed):
    prefix = rigup.install()
    assert not (prefix / "info").exists()
    assert "party.txt" not in (prefix / "conda-meta/new-1.0-0.json").read_text()


def test_wheels_sdists_and_nvidia_archives(rigup, site, python, index):
    texts = ["app-1.0.dist-info/licenses/AUTHORS", "app-1.0.dist-info/LICENSE.BSD", "app/vendored/License.txt"]
    texts += ["app/THIRD_PARTY_NOTICES.md", "app/COPYING3"]
    code = {"app/license.py": "code", "app/licenses/__init__.py": "code", "app/license": script("true")}
    index.publish(Wheel("app", files=dict.fromkeys(texts, "of the wheel") | code), LicensedSdist("unbuilt"))
    Redist(site.root / "nvidia").release("12.9.1")
    rigup.recipe("""
        python: 3.12
        gcc: none
        cuda: {version: 12.9, from: nvidia}
        pip: {packages: [app, unbuilt], allow-source: unbuilt}
    """)
    found = texts_by_package(rigup)
    assert found["app"] == dict.fromkeys(texts, "of the wheel")
    assert found["unbuilt"] == {"unbuilt-1.0/COPYING": "of the sdist"}
    assert list(found["cuda_nvcc"].values()) == ["The licence of cuda_nvcc"]


@pytest.mark.real("small")
def test_real_packages(rigup):
    rigup.recipe("python: 3.12")
    found = texts_by_package(rigup)
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in found["python"]["info/licenses/LICENSE"]
    assert not [path for texts in found.values() for path in texts if path.endswith((".py", ".pyc", ".h"))]
