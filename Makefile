# Everything is built in the release profile alone, so that LLVM is linked once for each program.

CARGO ?= cargo
PREFIX ?= /usr/local
BUILD := target/release
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)
DIST := llpc-rs-$(VERSION)-x86_64-linux
ROOT := $(DESTDIR)$(PREFIX)

# Where `sudo make install` and a shell without rustup's profile still find cargo.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: all setup run test lint install dist clean

all: setup
	$(CARGO) build --release --workspace --locked --target-dir target

setup:
	@scripts/setup

run: all
	$(BUILD)/amdllpc-rs -gfxip=11.0 -stats -o target/example.elf shaders/example.comp
	$(BUILD)/llpc-run --on cpu shaders/example.amber

# Lavapipe is the Vulkan device that runs what the spirv target writes.
test: all
	@scripts/setup mesa-vulkan-drivers
	$(CARGO) test --release --workspace --locked --target-dir target

lint: setup
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --workspace --all-targets --locked --target-dir target -- -D warnings

install: all
	install -D -t "$(ROOT)/bin" $(BUILD)/amdllpc-rs $(BUILD)/llpc-run

dist:
	$(MAKE) install DESTDIR=target/dist/ PREFIX=$(DIST)
	tar -C target/dist -caf target/$(DIST).tar.xz $(DIST)

clean:
	$(CARGO) clean --target-dir target
