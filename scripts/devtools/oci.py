"""Reads and writes OCI image layouts, with none of rigup's code."""

import gzip
import hashlib
import json
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard

type Document = dict[str, Any]

REF_NAME = "org.opencontainers.image.ref.name"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class MediaTypes:
    index: str
    manifest: str
    config: str
    layer: str
    separator: str

    def layer_type(self, compression: str) -> str:
        return self.layer + (self.separator + compression if compression else "")


OCI = MediaTypes(
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar",
    "+",
)
DOCKER = MediaTypes(
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.container.image.v1+json",
    "application/vnd.docker.image.rootfs.diff.tar",
    ".",
)


def digest_of(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _compress(data: bytes, compression: str) -> bytes:
    if compression == "gzip":
        return gzip.compress(data, 6, mtime=0)
    return zstandard.compress(data) if compression == "zstd" else data


@contextmanager
def open_layer(file: Path) -> Iterator[tarfile.TarFile]:
    """A layer as a stream of members, however it is compressed."""
    with file.open("rb") as raw:
        is_zstd = raw.peek().startswith(ZSTD_MAGIC)
        stream = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True) if is_zstd else raw
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            yield archive


@dataclass(frozen=True)
class Layout:
    folder: Path

    def blob(self, descriptor: Document) -> Path:
        return self.folder / "blobs" / str(descriptor["digest"]).replace(":", "/")

    def read(self, descriptor: Document) -> Document:
        document: Document = json.loads(self.blob(descriptor).read_bytes())
        return document

    def tags(self) -> dict[str, Document]:
        index = self.folder / "index.json"
        entries = json.loads(index.read_bytes())["manifests"] if index.exists() else []
        return {entry["annotations"][REF_NAME]: entry for entry in entries}

    def add_blob(self, media_type: str, data: bytes) -> Document:
        descriptor = {"mediaType": media_type, "digest": digest_of(data), "size": len(data)}
        self.blob(descriptor).parent.mkdir(parents=True, exist_ok=True)
        self.blob(descriptor).write_bytes(data)
        return descriptor

    def add_image(
        self,
        tars: Sequence[bytes],
        settings: Document,
        architecture: str = "amd64",
        compression: str = "gzip",
        types: MediaTypes = OCI,
    ) -> Document:
        platform = {"architecture": architecture, "os": "linux"}
        config = platform | {
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [digest_of(tar) for tar in tars]},
            "history": [{"created_by": f"layer {number}"} for number in range(len(tars))],
        }
        layers = [self.add_blob(types.layer_type(compression), _compress(tar, compression)) for tar in tars]
        config_blob = self.add_blob(types.config, json.dumps(config).encode())
        return self._add_manifest(types.manifest, config=config_blob, layers=layers) | {"platform": platform}

    def add_index(self, manifests: Sequence[Document], types: MediaTypes = OCI) -> Document:
        return self._add_manifest(types.index, manifests=manifests)

    def tag(self, name: str, descriptor: Document) -> None:
        entries = self.tags() | {name: descriptor | {"annotations": {REF_NAME: name}}}
        (self.folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
        (self.folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": list(entries.values())}))

    def _add_manifest(self, media_type: str, **fields: object) -> Document:
        return self.add_blob(media_type, json.dumps({"schemaVersion": 2, "mediaType": media_type, **fields}).encode())
