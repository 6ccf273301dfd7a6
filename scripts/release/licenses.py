"""Collects the licences of the conda packages whose code a release holds."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Static libraries and headers, which no file of the release points to.
COMPILED_IN = ("bzip2", "cli11", "libarchive", "libiconv", "msgpack-cxx", "nlohmann_json", "tomlplusplus")
PUBLIC_DOMAIN = ("blessing",)


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    license: str
    files: list[str]
    unpacked: Path

    def packaged_texts(self) -> dict[Path, Path]:
        """conda leaves these in its package cache."""
        if not (self.unpacked / "info").is_dir():
            raise SystemExit(
                f"error: the licence of {self.name} was in {self.unpacked}, which is gone\n"
                "hint: delete build/env; scripts/build then fetches its packages again"
            )
        folder = self.unpacked / "info/licenses"
        return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def collect(environment: Path, libraries: Iterable[str], folder: Path) -> None:
    installed = _installed(environment)
    owners = {file: package.name for package in installed.values() for file in package.files}
    index = ["Packages from conda-forge whose code is in this release. Their recipes there name their sources.\n\n"]
    for name in sorted({*COMPILED_IN, *(owners[library] for library in libraries)}):
        package = installed[name]
        index.append(f"{name} {package.version} {package.build}: {package.license}\n")
        for path, source in _texts(package, installed, environment).items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name / path)
    (folder / "README").write_text("".join(index))


def _texts(package: Package, installed: dict[str, Package], environment: Path) -> dict[Path, Path]:
    texts = package.packaged_texts()
    texts |= {Path(Path(file).name): environment / file for file in package.files if file.startswith("share/licenses/")}
    if "GCC-exception" in package.license:
        # GCC's libraries bring the exception, but not the licence that it is an exception to.
        linker = next(each for name, each in installed.items() if name.startswith("ld_impl_"))
        texts[Path("COPYING3")] = linker.packaged_texts()[Path("COPYING3")]
    if not texts and package.license not in PUBLIC_DOMAIN:
        raise SystemExit(f"error: {package.name} has no text of its licence, {package.license}")
    return texts


def _installed(environment: Path) -> dict[str, Package]:
    records = (json.loads(file.read_bytes()) for file in environment.glob("conda-meta/*.json"))
    return {
        each["name"]: Package(
            name=each["name"],
            version=each["version"],
            build=each["build"],
            license=each.get("license", ""),
            files=each["files"],
            unpacked=Path(each["extracted_package_dir"]),
        )
        for each in records
    }
