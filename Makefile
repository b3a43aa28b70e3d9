# The build and the tests share the release profile, so that everything is compiled only once.

CARGO ?= cargo
PREFIX ?= /usr/local
BUILD := target/release
CARGO_FLAGS := --release --workspace --target-dir target
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)
DIST := llpc-rs-$(VERSION)-x86_64-linux
ROOT := $(DESTDIR)$(PREFIX)
TOOLS := amdllpc-rs llpc-run
KHRONOS = $(patsubst %/bin/spirv-val,%,$(wildcard target/khronos/bin/spirv-val))
LLVM_LICENSE := $(wildcard /usr/share/doc/llvm-22-dev/copyright)
API = $$(sed -n 's/^[^/]*\b\(llpc_[a-z0-9_]*\)(.*/\1/p' crates/capi/include/llpc.h)
DIST_TOOLS := glslang spirv-tools libvulkan-loader sysroot_linux-64=2.28 libgcc-devel_linux-64 \
	libffi zlib zstd-static python wheel

# rustup's cargo, for a shell that has not read its profile.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: all setup run test test-installed hip-report lint install install-files dist clean

all: setup
	$(CARGO) build $(CARGO_FLAGS)

setup:
	@scripts/setup

run: all
	$(BUILD)/amdllpc-rs -gfxip=11.0 -stats -o target/example.elf shaders/example.comp
	$(BUILD)/llpc-run --on cpu shaders/example.amber

test: all
	@scripts/setup --tests
	$(CARGO) test $(CARGO_FLAGS) --no-fail-fast
	LLPC_TEST_ON=amd-emulator $(CARGO) test $(CARGO_FLAGS) --test operations
	$(MAKE) test-installed

test-installed:
	rm -rf target/installed
	$(MAKE) --silent install-files DESTDIR=target/installed PREFIX=
	scripts/check-installed target/installed

hip-report: all
	scripts/hip-report

lint: setup
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(CARGO_FLAGS) --all-targets --locked -- -D warnings

# Cargo's archive would give its user all of LLVM's symbols, and our private malloc. This one is a
# single object in which only the C API is global.
$(BUILD)/libllpc.a: $(BUILD)/libllpc_capi.a
	scripts/seal-archive $< $@ $(API)

install: all
	$(MAKE) install-files

install-files: $(BUILD)/libllpc.a
	install -D -s -t "$(ROOT)/bin" $(addprefix $(BUILD)/,$(TOOLS))
	install -D -s -m 644 -t "$(ROOT)/lib" $(BUILD)/libllpc_icd.so
	install -s -m 644 $(BUILD)/libllpc_capi.so "$(ROOT)/lib/libllpc.so.0"
	ln -sf libllpc.so.0 "$(ROOT)/lib/libllpc.so"
	install -m 644 $(BUILD)/libllpc.a "$(ROOT)/lib"
	$(if $(KHRONOS),scripts/copy-khronos $(KHRONOS) "$(ROOT)/libexec/llpc-rs/khronos")
	install -D -m 644 -t "$(ROOT)/include" crates/capi/include/llpc.h
	install -D -m 644 -t "$(ROOT)/share/doc/llpc-rs" $(wildcard *.md) LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/llpc-rs/docs" docs/*.*
	$(if $(LLVM_LICENSE),install -m 644 $(LLVM_LICENSE) "$(ROOT)/share/doc/llpc-rs/LICENSE.llvm")
	install -D -m 644 -t "$(ROOT)/share/llpc-rs" shaders/example.* crates/capi/examples/compile.c
	cd "$(ROOT)" && mkdir -p lib/pkgconfig share/vulkan/icd.d share/bash-completion/completions \
		share/zsh/site-functions share/fish/vendor_completions.d
	sed 's|"\./|"../../../lib/|' icd/llpc_icd.json > "$(ROOT)/share/vulkan/icd.d/llpc_icd.json"
	sed 's/@VERSION@/$(VERSION)/' crates/capi/llpc.pc.in > "$(ROOT)/lib/pkgconfig/llpc.pc"
	set -e; for tool in $(TOOLS); do \
		$(BUILD)/$$tool --completions bash > "$(ROOT)/share/bash-completion/completions/$$tool"; \
		$(BUILD)/$$tool --completions zsh > "$(ROOT)/share/zsh/site-functions/_$$tool"; \
		$(BUILD)/$$tool --completions fish > "$(ROOT)/share/fish/vendor_completions.d/$$tool.fish"; \
	done

dist: all
	$(if $(LLVM_LICENSE),,$(error Name the file of your LLVM's licence with LLVM_LICENSE=FILE))
	@scripts/conda-install dist-tools $(DIST_TOOLS)
	rm -rf target/dist
	packaging/link target/dist/build $(API)
	$(MAKE) --silent install-files BUILD=target/dist/build KHRONOS=target/dist-tools \
		DESTDIR=target/dist/ PREFIX=$(DIST)
	packaging/wrap target/dist/$(DIST) $(VERSION)

clean:
	$(CARGO) clean --target-dir target
