"""Usage: licenses.py CONDA_ENVIRONMENT FOLDER

Gathers the licences of all that a release holds, in a folder for each part, with an index.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CONDA_PACKAGES = [
    "glslang",
    "spirv-tools",
    "libvulkan-loader",
    "libstdcxx",
    "libgcc",
    "libffi",
    "zlib",
    "zstd-static",
]
LICENSE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice|.*\.exception", re.IGNORECASE)
# Some parts only name their licence. Its text is among those of Rust or of the system.
COMMON_TEXTS = re.compile(r"Apache-2|GPL-3|LLVM-exception|MIT|MPL-2")


@dataclass
class Part:
    name: str
    terms: str
    source: str
    folder: Path
    files: list[Path]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def found_in(folder: Path) -> list[Path]:
    """At any depth, as a crate may hold a C library with a licence of its own."""
    named = (path for path in folder.rglob("*") if LICENSE_NAME.match(path.name))
    return [path for path in named if path.is_file() and path.suffix != ".rs"]


def conda_packages(environment: Path) -> Iterator[Part]:
    records = [json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json")]
    by_name = {record["name"]: record for record in records}
    for name in CONDA_PACKAGES:
        record = by_name[name]
        folder = Path(record["extracted_package_dir"])
        files = found_in(folder / "info/licenses") + found_in(folder / "share/licenses")
        if not files:
            sys.exit(f"{folder} has no licence: delete {environment}, and try again")
        source = f"conda-forge, build {record['build']}"
        yield Part(f"{name}-{record['version']}", record["license"], source, folder, files)


def crates() -> Iterator[Part]:
    cargo = os.environ.get("CARGO", "cargo")
    tree = "tree --locked --package llpc-bundle --edges normal,no-proc-macro --prefix none"
    linked = {tuple(line.split()[:2]) for line in output(cargo, *tree.split()).splitlines()}
    metadata = "metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu"
    for crate in json.loads(output(cargo, *metadata.split()))["packages"]:
        name, version = crate["name"], crate["version"]
        if crate["source"] and (name, f"v{version}") in linked:
            folder = Path(crate["manifest_path"]).parent
            source = ", ".join(["a Rust crate", crate["repository"] or name, *crate["authors"]])
            yield Part(f"{name}-{version}", crate["license"], source, folder, found_in(folder))


def single_file(name: str, terms: str, source: str, file: Path) -> Part:
    return Part(name, terms, source, file.parent, [file])


def common_texts(folder: Path) -> Part:
    files = [path for path in folder.glob("*") if COMMON_TEXTS.match(path.name)]
    return Part("common", "", "texts for the parts that only name theirs", folder, files)


def main(environment: Path, destination: Path) -> None:
    rust = Path(output(os.environ.get("RUSTC", "rustc"), "--print", "sysroot"), "share/doc/rust")
    llvm = destination.with_name("LICENSE.llvm")
    parts = [
        single_file("llpc-rs", "MIT", "this project", Path("LICENSE")),
        single_file("llvm-22", "Apache-2.0 WITH LLVM-exception", "the LLVM project", llvm),
        single_file("rust-std", "MIT OR Apache-2.0", "Rust", rust / "COPYRIGHT-library.html"),
        *conda_packages(environment),
        *crates(),
        common_texts(rust / "licenses"),
        common_texts(Path("/usr/share/common-licenses")),
    ]
    for part in parts:
        for file in part.files:
            copy = destination / part.name / file.relative_to(part.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    rows = dict.fromkeys(f"{part.name}\t{part.terms}\t{part.source}\n" for part in parts)
    (destination / "index.tsv").write_text("part\tlicence\tfrom\n" + "".join(rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
