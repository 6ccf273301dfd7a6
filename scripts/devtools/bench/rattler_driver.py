"""py-rattler as a command: `lock LOCK CHANNEL SPEC...` or `install LOCK PREFIX`."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

PLATFORM = rattler.Platform("linux-64")


async def lock(file: str, channel: str, *specs: str) -> None:
    virtual = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}
    records = await rattler.solve(
        [channel],
        specs,
        platforms=[PLATFORM, "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
            for name, version in virtual.items()
        ],
    )
    platform = rattler.LockPlatform(str(PLATFORM))
    locked = rattler.LockFile([platform])
    locked.set_channels("default", [rattler.LockChannel(channel)])
    for record in records:
        locked.add_conda_package("default", platform, record)
    locked.to_path(Path(file))


async def install(file: str, prefix: str) -> None:
    environment = rattler.LockFile.from_path(Path(file)).default_environment()
    assert environment is not None
    (records,) = environment.conda_repodata_records().values()
    await rattler.install(records, prefix, platform=PLATFORM, show_progress=False)


if __name__ == "__main__":
    asyncio.run(lock(*sys.argv[2:]) if sys.argv[1] == "lock" else install(*sys.argv[2:]))
    os._exit(0)  # The interpreter's shutdown is not the installer's work.
