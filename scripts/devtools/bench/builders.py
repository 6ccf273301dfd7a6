"""How the benchmark builds images: with rigup, with buildah running pixi, and with a bare pipe."""

import shlex
from abc import abstractmethod
from pathlib import Path

from devtools.bench.installer import Installer
from devtools.bench.measure import Command, Sample
from devtools.bench.peers import Pixi
from devtools.bench.rigup import BINARY, Rigup
from devtools.containers import private_settings
from devtools.mirror.debian import BASE
from devtools.oci import Layout
from devtools.paths import TOOLS, tool

LAYOUT = "image"
TAG = "latest"


class Builder(Installer):
    @abstractmethod
    def build(self, project: Path) -> Sample:
        """Writes the project's image into its LAYOUT folder."""

    def push(self, project: Path, reference: str) -> Sample:
        raise NotImplementedError(f"{self.name} pushes no images")

    def layers(self, project: Path) -> list[Path]:
        layout = Layout(project / LAYOUT)
        return [layout.blob(layer) for layer in layout.read(layout.tags()[TAG])["layers"]]


class RigupBuilder(Rigup, Builder):
    def recipe(self) -> dict[str, object]:
        # With the base's newer glibc it could choose other packages than its peers.
        return super().recipe() | {"base": BASE, "glibc": "2.28"}

    def build(self, project: Path) -> Sample:
        return self.execute(project, BINARY, "image", "--frozen", "-o", LAYOUT)

    def push(self, project: Path, reference: str) -> Sample:
        return self.execute(project, BINARY, "image", "--frozen", "--push", reference)


class Buildah(Pixi, Builder):
    """pixi itself is mounted, and its cache is left out, so the image holds only the base and the environment."""

    name = "buildah"

    def manifests(self) -> dict[str, str]:
        lines = [
            f"FROM {BASE}",
            "WORKDIR /opt/toolchain",
            "COPY pixi.toml pixi.lock names.json ./",
            "ARG PIXI_CACHE_DIR=/root/.cache/pixi",
            f"ARG SSL_CERT_FILE={TOOLS}/ssl/cacert.pem",  # pixi wants certificates, and the base has none.
            f"RUN {tool('pixi')} install --frozen && rm -rf /root/.cache",
            f"ENV PATH=/opt/toolchain/{self.prefix_name}/bin:$PATH",
        ]
        return super().manifests() | {"Containerfile": "\n".join(lines)}

    def variables(self) -> dict[str, str]:
        return private_settings(self.home)

    def build(self, project: Path) -> Sample:
        # With its cache in the same layer pixi can link files rather than copy them.
        return self._build_and_copy(project, [], f"oci:{LAYOUT}:{TAG}")

    def push(self, project: Path, reference: str) -> Sample:
        cache = self.home / "pixi-cache"
        cache.mkdir(exist_ok=True)
        kept_cache = [f"--volume={cache}:/var/cache/pixi", "--build-arg=PIXI_CACHE_DIR=/var/cache/pixi"]
        return self._build_and_copy(project, kept_cache, f"docker://{reference}")

    def _build_and_copy(self, project: Path, options: Command, destination: str) -> Sample:
        build = ["buildah", "build", f"--volume={TOOLS}:{TOOLS}:ro", *options, "--tag=toolchain", "."]
        copy = ["buildah", "push", "--compression-format=zstd", "--tls-verify=false", "toolchain", destination]
        return self.execute(project, "sh", "-c", f"{_line(build)} && {_line(copy)}")


class Pipe(Pixi, Builder):
    """The least that makes a layer from an ordinary install: no base, no manifest and no digests."""

    name = "pipe"

    def build(self, project: Path) -> Sample:
        install = _line([tool("pixi"), "install", "--frozen"])
        pack = f"tar -c {self.prefix_name} | zstd -3 -T0 -o {LAYOUT}"
        return self.execute(project, "bash", "-o", "pipefail", "-c", f"{install} && {pack}")

    def layers(self, project: Path) -> list[Path]:
        return [project / LAYOUT]


def _line(command: Command) -> str:
    return shlex.join(map(str, command))
