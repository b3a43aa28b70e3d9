"""Installs glslang and SPIRV-Tools from conda-forge into a folder, without a conda client."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str) -> None:
    system = VirtualPackage.detect()
    packages = ["glslang", "spirv-tools"]
    records = await solve(["conda-forge"], packages, virtual_packages=system)
    await install(records, prefix, show_progress=False)


asyncio.run(main(sys.argv[1]))
