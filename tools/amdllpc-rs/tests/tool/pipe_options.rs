//! What the options of a `.pipe` file do to the code.

use crate::{Folder, assert_has};

/// The assembly of a shader with a buffer `o`, under `options` and `flags`.
fn assembly(main: &str, options: &str, flags: &str) -> String {
    let folder = Folder::new();
    let shader = format!(
        "#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 128) in;
        layout(binding = 0) buffer O {{ float o[]; }};
        layout(binding = 2) buffer R {{ float r[]; }};
        layout(binding = 1) uniform sampler2DMS t;
        void main() {{ uint i = gl_LocalInvocationIndex; {main} }}"
    );
    folder.write("a.pipe", format!("[CsGlsl]\n{shader}\n[CsInfo]\n{options}"));
    folder.succeeds(&format!("-gfxip=10.3 -S -o - {flags} a.pipe")).stdout
}

#[test]
fn the_wave_size_shows_in_the_subgroup_size_only_where_that_may_vary() {
    let sees_size = "o[i] = gl_SubgroupSize;";
    for (main, more, flags, size) in [
        (sees_size, "", "", 64),
        (sees_size, "options.allowVaryWaveSize = 0", "", 64),
        (sees_size, "options.allowVaryWaveSize = 1", "", 32),
        (sees_size, "options.subgroupSize = 32", "", 32),
        (sees_size, "", "-subgroup-size=32", 32),
        (sees_size, "", "-wave-size=32", 32),
        ("o[i] = 1;", "", "", 32),
    ] {
        let code = assembly(main, &format!("options.waveSize = 32\n{more}"), flags);
        assert_has(&code, &format!(".wavefront_size: {size:#x}"));
    }
}

#[test]
fn the_shadow_table_is_used_as_the_file_and_the_flags_say() {
    let at = |high| format!("options.shadowDescriptorTablePtrHigh = {high}\n");
    let usage = |name| format!("{}options.shadowDescriptorTableUsage = {name}", at(0x777));
    let code =
        |options: &str, flags| assembly("o[i] = texelFetch(t, ivec2(i), 3).x;", options, flags);
    let loads = |options: &str, flags| code(options, flags).matches("image_load").count();
    assert_eq!(["Auto", "Enable", "Disable"].map(|name| loads(&usage(name), "")), [2, 2, 1]);
    assert_eq!(loads("", "-enable-shadow-desc=false"), 1);
    assert_has(&code(&usage("Enable"), ""), "0x777");
    assert_has(&code(&usage("Auto"), "-shadow-desc-table-ptr-high=2184"), "0x888");
}

#[test]
fn a_forced_scope_widens_memory_barriers() {
    let main = "o[i] = 1; groupMemoryBarrier(); o[i + 1] = o[i + 2];";
    let reaches_device = |options| assembly(main, options, "").contains("buffer_gl1_inv");
    assert!(!reaches_device("") && reaches_device("options.forceMemoryBarrierScope = 1"));
}

#[test]
fn no_contraction_is_carried_forward_on_request() {
    let main = "precise float x = o[i] * o[i + 1]; r[i] = o[i + 2] * o[i + 3] + abs(x);";
    let fuses = |options| assembly(main, options, "").contains("v_fma");
    assert!(fuses("") && !fuses("options.forwardPropagateNoContract = 1"));
}
