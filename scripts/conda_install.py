"""Usage: conda_install.py FOLDER CACHE PACKAGE...

Installs packages from conda-forge, for those who have no micromamba.
"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, VirtualPackageOverrides, install, solve


async def main(prefix: str, cache: str, *packages: str) -> None:
    system = VirtualPackage.detect(VirtualPackageOverrides.from_env())
    records = await solve(["conda-forge"], packages, virtual_packages=system)
    await install(records, prefix, cache_dir=Path(cache), show_progress=False)


asyncio.run(main(*sys.argv[1:]))
