"""Writes a conda subdir's index: flat, and sharded as in CEP 16."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgpack
import zstandard

from devtools.mirror.files import publish

type Json = dict[str, Any]

SECTIONS = ("packages", "packages.conda")
FLAT_FILES = ("repodata.json", "repodata.json.zst")
SHARD_INDEX = "repodata_shards.msgpack.zst"
COMPRESSOR = zstandard.ZstdCompressor(level=10)


def only_files(repodata: Json, names: Collection[str]) -> Json:
    kept = {section: {n: r for n, r in repodata.get(section, {}).items() if n in names} for section in SECTIONS}
    return {"info": repodata["info"], **kept, "removed": [], "repodata_version": 1}


def write_index(folder: Path, repodata: Json) -> None:
    """Writes SHARD_INDEX last, so its presence means that the index is whole."""
    text = json.dumps(repodata, separators=(",", ":")).encode()
    publish(folder / "repodata.json", text)
    publish(folder / "repodata.json.zst", COMPRESSOR.compress(text))

    digests = {}
    for name, shard in _shards(repodata).items():
        packed = _pack(shard)
        digests[name] = hashlib.sha256(packed).digest()
        publish(folder / "shards" / f"{digests[name].hex()}.msgpack.zst", packed)
    info = {"subdir": folder.name, "base_url": "./", "shards_base_url": "./shards/"}
    publish(folder / SHARD_INDEX, _pack({"version": 1, "info": info, "shards": digests}))


def _shards(repodata: Json) -> dict[str, Json]:
    shards: dict[str, Json] = defaultdict(lambda: {"packages": {}, "packages.conda": {}, "removed": []})
    for section in SECTIONS:
        for file_name, record in repodata.get(section, {}).items():
            raw_digests = {key: bytes.fromhex(record[key]) for key in ("sha256", "md5") if record.get(key)}
            shards[record["name"]][section][file_name] = record | raw_digests
    return shards


def _pack(value: Json) -> bytes:
    return COMPRESSOR.compress(msgpack.packb(value))
