//! The two script languages, and what their expectations accept.

use crate::script;
use llpc_run::executor::{Place, Settings};
use llpc_run::play::{PlayOptions, play};
use llpc_run::script::parse;

pub fn outcome(text: &str) -> Result<(), String> {
    let script = parse(text).map_err(|error| error.to_string())?;
    let mut executor = Place::Cpu.open(&Settings::default()).unwrap();
    play(script, &mut *executor, &PlayOptions::default())
        .map(drop)
        .map_err(|error| format!("{error:#}"))
}

pub fn amber(lines: &str) -> Result<(), String> {
    outcome(&format!("#!amber\n{lines}"))
}

#[test]
fn values_are_laid_out_as_their_types_say() {
    let bytes = |declaration: &str| {
        parse(&format!("#!amber\nBUFFER b {declaration}")).unwrap().resources.remove(0).bytes
    };
    assert_eq!(bytes("DATA_TYPE int16 DATA -2 # two\n 0x102\nEND"), [254, 255, 2, 1]);
    assert_eq!(
        bytes("DATA_TYPE vec3<uint8> SIZE 2 SERIES_FROM 254 INC_BY 1"),
        [254, 255, 0, 0, 1, 2, 3, 0]
    );
    assert_eq!(bytes("DATA_TYPE mat2x2<float> STD140 SIZE 1 FILL 0").len(), 32);
    assert_eq!(bytes("FORMAT R8G8B8_UNORM WIDTH 2 HEIGHT 1 FILL 9"), [9; 6]);
    // The nearest half is 0x3c01, but Amber rounds toward zero.
    assert_eq!(bytes("DATA_TYPE float16 DATA 1.0009 END"), 0x3c00_u16.to_le_bytes());
}

#[test]
fn expectations_accept_only_what_they_state() {
    let buffers = "BUFFER f DATA_TYPE vec3<float> DATA 1 100 nan 4 inf 6 END
        BUFFER g DATA_TYPE vec3<float> DATA 1 100 nan 4 inf 7 END
        BUFFER i DATA_TYPE uint64 DATA 9007199254740993 END
        BUFFER r DATA_TYPE float DATA 3 4 END
        IMAGE p FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 3 4 1 2 9 4 END";
    for (expectation, holds) in [
        ("f IDX 0 EQ 1 100 nan 4 inf", true),
        ("f IDX 8 EQ 0", false),
        ("f IDX 0 TOLERANCE 1% EQ 1 inf", false),
        ("f IDX 0 TOLERANCE 1% EQ 1 100.9", true),
        ("f IDX 0 TOLERANCE 0.5 EQ 1 100.9", false),
        ("f IDX 0 TOLERANCE 0 1 EQ 1 100.9", true),
        ("f IDX 0 LT 2 101", true),
        ("f IDX 0 GE 2", false),
        ("f IDX 32 EQ 0", false),
        ("f EQ_BUFFER f", true),
        ("f EQ_BUFFER g", false),
        ("i IDX 0 EQ 9007199254740992", false),
        ("r RMSE_BUFFER r TOLERANCE 0", true),
        ("p IDX 0 0 SIZE 1 1 EQ_RGBA 3 2 1 4", true),
        ("p IDX 0 0 SIZE 2 1 EQ_RGB 3 2 1", false),
    ] {
        let result = amber(&format!("{buffers}\nEXPECT {expectation}"));
        assert_eq!(result.is_ok(), holds, "{expectation}: {result:?}");
    }
}

#[test]
fn a_failure_names_the_buffer_the_index_and_both_values() {
    let message = "line 13: v[2] (byte 8): expected 3, actual 30 (1 of 4 values differ)";
    assert_eq!(outcome(&script("v[2] *= 10;", "1 2 3 4")), Err(message.into()));
}

#[test]
fn a_faulty_script_gets_its_line_and_the_cause() {
    for (lines, message) in [
        ("BUFFER b DATA_TYPE uint8 DATA 256 END", "line 2: 256 does not fit the type uint8"),
        ("BUFFER b DATA_TYPE int32 DATA 1.5 END", "line 2: 1.5 does not fit the type int32"),
        ("BUFFER b DATA_TYPE int32 DATA\n1", "line 3: the script ends before `END`"),
        (
            "BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0",
            "line 2: the script needs more than 256 MiB",
        ),
        ("\nRUN nothing 1 1 1", "line 3: expected the name of a pipeline, not `nothing`"),
        (
            "SHADER geometry g GLSL",
            "line 2: expected one of compute, vertex, fragment, multi, not `geometry`",
        ),
        ("PIPELINE compute p\nEND", "line 3: the pipeline attaches no shader"),
    ] {
        assert_eq!(amber(lines), Err(message.into()));
    }
}

#[test]
fn a_script_means_the_same_however_it_was_saved() {
    let text = script("v[0] = 7;", "7 2 \\\n 3 4 # größer");
    let saved =
        format!("\u{feff}{}", text.trim_end().replace("\n  ", "\n\t").replace('\n', "\r\n"));
    assert_eq!(outcome(&saved), Ok(()));
}

#[test]
fn pipelines_get_their_constants_ranges_and_addresses() {
    let text = "SHADER compute shader GLSL TARGET_ENV spv1.5
        #version 450
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { uint value; };
        layout(push_constant) uniform Pushed { Far far; uint addend; };
        layout(constant_id = 3) const uint factor = 1;
        layout(binding = 0) buffer Values { uint v[]; };
        void main() { v[0] = v[0] * factor + addend + far.value + v.length(); }
        END
        BUFFER v DATA_TYPE uint32 SIZE 130 FILL 1
        BUFFER far DATA_TYPE uint32 DATA 1000 END
        BUFFER addend DATA_TYPE uint32 DATA 100 END
        PIPELINE compute first
          ATTACH shader SPECIALIZE 3 AS uint32 10
          BIND BUFFER far AS device_address
          BIND BUFFER addend AS push_constant
          BIND BUFFER v AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 12
        END
        DERIVE_PIPELINE second FROM first
          BIND BUFFER v AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 256 DESCRIPTOR_OFFSET 256
        END
        REPEAT 2
          RUN first 1 1 1
        END
        COPY far TO addend
        RUN second 1 1 1
        EXPECT v IDX 0 EQ 12233 1
        EXPECT v IDX 512 EQ 2012 1";
    assert_eq!(amber(text), Ok(()));
}

#[test]
fn vkscript_runs_its_commands_in_order() {
    let text = "[require]
shaderInt64
[compute shader]
#version 450
layout(push_constant) uniform Pushed { float scale; };
layout(binding = 0) uniform Matrix { mat2 m; };
layout(set = 1, binding = 2) buffer Values { vec2 v; };
void main() { v = m * v * scale; }
[test]
uniform ubo 0 mat2 0  0 1  1 0
ssbo 1:2 subdata vec2 0 1 2
uniform float 0 10
compute 1 1 1
probe ssbo vec2 1:2 0 == 20 10
uniform float 0 0.5
compute 1 1 1
tolerance 2%
probe ssbo vec2 1:2 0 ~= 5.05 10";
    assert_eq!(outcome(text), Ok(()));
    assert!(outcome(&text.replace("~=", "==")).unwrap_err().contains("expected 5.05, actual 5.0"));
}
