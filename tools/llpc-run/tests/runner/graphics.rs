//! Scripts that draw: how they are read, and what the host does for them.

use crate::scripts::{amber, outcome};
use crate::{folder_of, llpc_run, project_shaders};
use ash::vk;
use llpc_run::script::{Command, Script, Step, Texels, parse};

/// A pipeline `p` that draws into `c`. Its `settings` start on line 7.
fn pipeline(target: &str, settings: &str) -> String {
    format!(
        "SHADER vertex v PASSTHROUGH\nBUFFER c FORMAT {target}\nPIPELINE graphics p\nATTACH v
        BIND BUFFER c AS color LOCATION 0\n{settings}\nEND\n"
    )
}

fn parsed(lines: &str) -> Script {
    parse(&format!("#!amber\n{lines}")).unwrap()
}

#[test]
fn a_clear_encodes_its_colour_in_the_format_of_the_target() {
    for (format, expected) in [
        ("B8G8R8A8_UNORM", "51 0 255 102"),
        ("R8G8B8A8_SRGB", "255 0 124 102"),
        ("R16G16_SNORM", "32767 0"),
        ("R8G8B8A8_SINT", "127 0 51 102"),
        ("R32G32B32A32_SFLOAT", "1 0 0.2 0.4"),
        ("R5G6B5_UNORM_PACK16", "0xf806"),
        ("A2B10G10R10_UNORM_PACK32", "0x4cd003ff"),
        ("B10G11R11_UFLOAT_PACK32", "0x64c003c0"),
    ] {
        let start = pipeline(format, "FRAMEBUFFER_SIZE 2 1");
        let rest =
            format!("CLEAR_COLOR p 255 0 51 102\nCLEAR p\nEXPECT c IDX 0 EQ {expected} {expected}");
        assert_eq!(amber(&(start + &rest)), Ok(()), "{format}");
    }
}

#[test]
fn every_format_reads_back_what_was_written() {
    let formats = (1..vk::Format::E5B9G9R9_UFLOAT_PACK32.as_raw()).map(vk::Format::from_raw);
    for (format, colour) in
        formats.flat_map(|it| [(it, [1.0, 0.0, 0.0, 1.0]), (it, [0.0, 1.0, 1.0, 0.0])])
    {
        let texels = Texels::of(format).unwrap();
        let texel = texels.encode(colour);
        assert!(texels.decode(&texel).all(|(at, value)| value == colour[at]), "{format:?}");
    }
}

#[test]
fn levels_and_stencil_values_follow_the_first_plane() {
    let levels = pipeline("R8_UINT MIP_LEVELS 2", "FRAMEBUFFER_SIZE 2 2")
        + "DERIVE_PIPELINE q FROM p
        FRAMEBUFFER_SIZE 1 1
        BIND BUFFER c AS color LOCATION 0 BASE_MIP_LEVEL 1
        END
        CLEAR_COLOR q 7 0 0 0
        CLEAR q
        EXPECT c IDX 0 EQ 0 0 0 0 7";
    assert_eq!(amber(&levels), Ok(()));
    let settings = "FRAMEBUFFER_SIZE 2 1\nBIND BUFFER d AS depth_stencil";
    let depth = format!(
        "BUFFER d FORMAT D16_UNORM_S8_UINT\n{}CLEAR_DEPTH p 0.2\nCLEAR_STENCIL p 3\nCLEAR p
        EXPECT d IDX 0 EQ 13107 13107 0x0303",
        pipeline("R8_UNORM", settings)
    );
    assert_eq!(amber(&depth), Ok(()));
}

#[test]
fn struct_members_lie_where_the_layout_puts_them() {
    let structs = "STRUCT inner\nfloat x\nEND
        STRUCT outer\nvec3<uint32> a\nuint32 b\ninner c\nuint32 d\nuint32 e OFFSET 44\nEND\n";
    let words = |layout: &str| -> Vec<u32> {
        let buffer = format!("BUFFER b DATA_TYPE outer {layout} DATA 1 2 3 4 2.0 6 7 END");
        bytemuck::pod_collect_to_vec(&parsed(&format!("{structs}{buffer}")).resources[0].bytes)
    };
    assert_eq!(words("STD430"), [1, 2, 3, 4, 1 << 30, 6, 0, 0, 0, 0, 0, 7]);
    assert_eq!(words("STD140"), [1, 2, 3, 4, 1 << 30, 0, 0, 0, 6, 0, 0, 7]);
    let filled =
        format!("{structs}BUFFER b DATA_TYPE outer SIZE 2 FILL 2\nEXPECT b IDX 48 EQ 2 2 2 2");
    assert_eq!(amber(&format!("{filled} 2.0")), Ok(()));
    assert!(amber(&format!("{filled} 2.5")).is_err());
}

#[test]
fn a_draw_counts_the_vertices_that_all_its_inputs_have() {
    let settings = "VERTEX_DATA a LOCATION 0\nVERTEX_DATA a LOCATION 1 OFFSET 24 FORMAT R32G32_SFLOAT STRIDE 16";
    let script = parsed(&format!(
        "BUFFER a DATA_TYPE vec3<float> SIZE 6 FILL 0\n{}RUN p DRAW_ARRAY AS LINE_STRIP START_IDX 1",
        pipeline("R8_UNORM", settings)
    ));
    let [Command::Run(Step::Draw(draw))] = &script.commands[..] else { panic!("{script:?}") };
    let graphics = script.pipelines[draw.pipeline].graphics.as_ref().unwrap();
    assert_eq!((&draw.vertices, &draw.instances), (&(1..5), &(0..1)));
    assert_eq!(graphics.assembly.topology, vk::PrimitiveTopology::LINE_STRIP);
    let first = graphics.attributes[0];
    assert_eq!((first.format, first.stride), (vk::Format::R32G32B32_SFLOAT, 16));
}

#[test]
fn a_faulty_draw_gets_its_line_and_the_cause() {
    for (settings, commands, message) in [
        ("PATCH_CONTROL_POINTS 3", "", "line 7: `PATCH_CONTROL_POINTS` is not run in a pipeline"),
        ("POLYGON_MODE solid", "", "line 7: expected one of fill, line, point, not `solid`"),
        ("FRAMEBUFFER_SIZE 0 4", "", "line 8: an image must be at least 1 long on each side"),
        ("FRAMEBUFFER_SIZE 99999 99999", "", "line 8: the script needs more than 256 MiB"),
        ("BIND BUFFER c AS color LOCATION 1", "", "line 8: `c` is a target twice"),
        (
            "BIND BUFFER c AS depth_stencil",
            "",
            "line 7: `c` has no format for a depth_stencil target",
        ),
        ("BIND BUFFER c AS resolve", "", "line 8: no target can be resolved into `c`"),
        ("", "RUN p DRAW_ARRAY AS POINT_LIST", "line 9: the draw needs a COUNT"),
        ("", "RUN p DRAW_ARRAY AS POINT_LIST INDEXED", "line 9: the pipeline has no INDEX_DATA"),
        (
            "VERTEX_DATA c LOCATION 0",
            "RUN p DRAW_ARRAY AS POINT_LIST COUNT 62501",
            "line 9: `c` has too few values",
        ),
        (
            "",
            "DERIVE_PIPELINE q FROM p\nFRAMEBUFFER_SIZE 4 4\nEND",
            "line 11: `c` has another FRAMEBUFFER_SIZE elsewhere",
        ),
        (
            "",
            "RUN p DRAW_ARRAY AS PATCH_LIST",
            "line 9: expected a topology of points, lines or triangles, without adjacency, not `PATCH_LIST`",
        ),
    ] {
        assert_eq!(amber(&(pipeline("R8_UNORM", settings) + commands)), Err(message.into()));
    }
    let message = "line 1: `[geometry shader]` is not a section that is run";
    assert_eq!(outcome("[geometry shader]"), Err(message.into()));
}

#[test]
fn vkscript_probes_colours_from_0_to_1() {
    let start = "[require]\nfbsize 4 2\n[test]\nclear color 1 0.4 0.2 0\nclear\n";
    for (probe, holds) in [
        ("probe all rgba 1 0.4 0.2 0", true),
        ("probe all rgb 1 0.405 0.2", false),
        ("tolerance 0.01\nprobe all rgb 1 0.405 0.2", true),
        ("probe rgb (3,1) (1,0.4,0.2)", true),
        ("probe rect rgb (3, 1, 2, 1) (1, 0.4, 0.2)", false),
        ("relative probe rect rgba (0.5, 0.5, 0.5, 0.5) (1, 0.4, 0.2, 1)", false),
    ] {
        assert_eq!(outcome(&format!("{start}{probe}")).is_ok(), holds, "{probe}");
    }
}

#[test]
fn histograms_ignore_where_the_texels_lie() {
    let images = "BUFFER a FORMAT R8G8_UNORM DATA 0 9  128 9 END
        BUFFER b FORMAT R8G8_UNORM DATA 128 9  0 9 END
        BUFFER c FORMAT R8G8_UNORM DATA 0 9  0 9 END\nEXPECT a EQ_HISTOGRAM_EMD_BUFFER";
    for (rest, holds) in
        [("b TOLERANCE 0", true), ("c TOLERANCE 0.25", true), ("c TOLERANCE 0.24", false)]
    {
        assert_eq!(amber(&format!("{images} {rest}")).is_ok(), holds, "{rest}");
    }
}

#[test]
fn a_failing_script_leaves_its_picture_and_a_loose_tolerance_a_warning() {
    let text = format!(
        "#!amber\n{}CLEAR_COLOR p 10 20 30 40\nCLEAR p\nEXPECT c IDX 0 0 SIZE 1 1 EQ_RGB 12 20 30 TOLERANCE 1",
        pipeline("B8G8R8A8_UNORM", "FRAMEBUFFER_SIZE 2 1")
    );
    let folder = folder_of(&[("a.amber", &text)]);
    let loose = llpc_run(folder.path(), "a.amber");
    assert!(loose.success && loose.stderr.contains("warning: line 11"), "{loose:#?}");
    let strict = llpc_run(folder.path(), "a.amber --strict-colours --png out");
    strict.assert_prints("FAIL a.amber line 11: c[0, 0].R: expected 12, actual 10");
    let file = std::fs::read(folder.path().join("out/a.c.png")).unwrap();
    let mut pixels = [0; 8];
    png::Decoder::new(std::io::Cursor::new(file))
        .read_info()
        .unwrap()
        .next_frame(&mut pixels)
        .unwrap();
    assert_eq!(pixels, [10, 20, 30, 40, 10, 20, 30, 40]);
}

#[test]
fn no_picture_takes_the_place_of_another() {
    let with_own_target = |name| format!("PIPELINE graphics {name}\nATTACH v\nEND\nCLEAR {name}\n");
    let one = format!("#!amber\nSHADER vertex v PASSTHROUGH\n{}", with_own_target("p"));
    let two = one.clone() + &with_own_target("q");
    let folder = folder_of(&[
        ("x/a.amber", &one),
        ("x/a.vkscript", &one),
        ("x/b.amber", &one),
        ("y/b.amber", &one),
        ("y/c.amber", &two),
    ]);
    for shard in ["1/2", "2/2"] {
        assert!(llpc_run(folder.path(), &format!("x y --png out --shard {shard}")).success);
    }
    let whole = folder.path().canonicalize().unwrap();
    let whole = whole.strip_prefix("/").unwrap().display();
    for name in [
        "a.amber.framebuffer",
        "a.vkscript.framebuffer",
        &format!("{whole}/x/b.amber.framebuffer"),
        &format!("{whole}/y/b.amber.framebuffer"),
        "c.framebuffer",
        "c.framebuffer-2",
    ] {
        assert!(folder.path().join(format!("out/{name}.png")).is_file(), "{name}");
    }
}

#[test]
fn our_driver_skips_what_draws() {
    let run = llpc_run(&project_shaders(), "graphics/points.amber");
    run.assert_prints("SKIP graphics/points.amber needs a device that draws");
    assert!(!run.success);
}

#[test]
fn no_change_to_a_script_makes_the_parser_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = std::fs::read_dir(project_shaders().join("graphics")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    for text in paths.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        assert!(parse(&text).is_ok());
        let words: Vec<_> = text.split(' ').collect();
        for _ in 0..60 {
            let mut changed = words.clone();
            let others =
                ["0", "33", "4294967295", "-1", "", "\n", words[random.usize(..words.len())]];
            changed[random.usize(..words.len())] = others[random.usize(..others.len())];
            drop(parse(&changed.join(" ")));
        }
    }
}
