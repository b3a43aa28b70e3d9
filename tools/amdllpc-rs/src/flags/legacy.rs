//! The flags of amdllpc that we parse but do not act on.

use super::syntax::switch;
use crate::failure::Failure;
use clap::{Arg, ArgMatches};

/// Flags that tune LLPC's internals or its caches. A valid
/// shader gives the same results without them. A name that ends in `=` takes a value.
const IGNORED: &str = "enable-relocatable-shader-elf use-relocatable-shader-elf \
    relocatable-shader-elf-limit= enable-part-pipeline enable-load-scalarizer scalar-threshold= \
    shader-cache-mode= shader-cache-file-dir= shader-cache-filename= cache-full-pipelines \
    enable-per-stage-cache context-reuse-limit= fatal-llvm-errors enable-errs log-file-dbgs= \
    enable-si-scheduler disable-licm disable-licm-threshold= force-loop-unroll-count= \
    unroll-hint-threshold= dontunroll-hint-threshold= lds-spill-limit-dwords= show-encoding \
    scalarize-waterfall-descriptor-loads \
    force-compute-shader-thread-id-swizzling thread-group-swizzle-mode= \
    force-non-uniform-resource-index-stage-mask= pad-buffer-size-to-next-dword= \
    dump-duplicate-pipelines filter-pipeline-dump-by-type= \
    filter-pipeline-dump-by-hash= spvgen-dir= enable-opaque-pointers enable-ngg \
    ignore-color-attachment-formats enable-implicit-invariant-exports enable-color-export-shader \
    robust-image-access enable-robust-unbound-vertex amdgpu-atomic-optimizer-strategy= unroll-allow-partial \
    structurizecfg-skip-uniform-regions amdgpu-schedule-relaxed-occupancy enable-phi-of-ops \
    amdgpu-conditional-discard-transformations";

/// Flags that would change results or the interface to the driver, unless they are turned off.
const UNIMPLEMENTED: &str = "reverse-thread-group enable-scratch-bounds-checks disable-fma \
    backward-propagate-no-contract resource-layout-scheme= gpurt-library= gpurt-use-dumped \
    enable-internal-rt-shaders llpc-raytracing-mode= bvh-node-stride=";

pub fn arguments() -> impl Iterator<Item = Arg> {
    IGNORED.split(' ').chain(UNIMPLEMENTED.split(' ')).map(|name| match name.strip_suffix('=') {
        Some(name) => Arg::new(name).long(name).hide(true).allow_negative_numbers(true),
        None => switch(Arg::new(name).long(name).hide(true)),
    })
}

/// Refuses a flag that is not implemented, and gives a note for each that is ignored.
pub fn review(matches: &ArgMatches) -> Result<Vec<String>, Failure> {
    let given = |names: &'static str| {
        let names = names.split(' ').map(|name| name.trim_end_matches('='));
        names.filter_map(|name| Some((name, matches.get_raw(name)?.next_back()?)))
    };
    let is_off = |value: &std::ffi::OsStr| {
        ["0", "false", "compact"].iter().any(|off| value.eq_ignore_ascii_case(off))
    };
    if let Some((name, _)) = given(UNIMPLEMENTED).find(|(_, value)| !is_off(value)) {
        return Err(Failure::Usage(format!(
            "-{name} would change the code, and is not implemented"
        )));
    }
    Ok(given(IGNORED)
        .map(|(name, _)| format!("-{name} only tunes LLPC, and has no effect"))
        .collect())
}
