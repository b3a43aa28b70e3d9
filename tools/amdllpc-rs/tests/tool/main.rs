//! `amdllpc-rs` as its users run it, and its `.pipe` parser.

mod analysis;
mod batch;
mod command_line;
mod errors;
mod graphics;
mod inputs;
mod outputs;
mod pipe;
mod pipe_options;
mod reflection;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// A shader with a buffer, padded push constants, constants of three types and workgroup memory.
const SCALE: &str = "#version 450
layout(local_size_x = 64) in;
layout(constant_id = 3) const float GAIN = 2.0;
layout(constant_id = 4) const uint TILE = 64;
layout(constant_id = 5) const bool ENABLED = true;
layout(set = 1, binding = 2) buffer Data { uint count; float values[]; } data;
layout(push_constant) uniform Push { float bias; vec4 more; } push;
shared float tile[TILE];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = data.values[i] * GAIN + push.bias;
    barrier();
    if (ENABLED) data.values[i] = tile[data.count];
}
";

/// A module with the entry points `first` and `second`.
const TWO_ENTRIES: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %first "first"
OpEntryPoint GLCompute %second "second"
OpExecutionMode %first LocalSize 1 1 1
OpExecutionMode %second LocalSize 2 3 4
%void = OpTypeVoid
%function = OpTypeFunction %void
%first = OpFunction %void None %function
%a = OpLabel
OpReturn
OpFunctionEnd
%second = OpFunction %void None %function
%b = OpLabel
OpReturn
OpFunctionEnd
"#;

/// A folder to run the tool in. It starts with `scale.comp`.
struct Folder(tempfile::TempDir);

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("scale.comp", SCALE);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The sorted names in a subfolder.
    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_amdllpc-rs"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    fn succeeds(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments)).expect(0)
    }

    /// Gives all that the tool printed.
    #[track_caller]
    fn fails(&self, arguments: &str) -> String {
        let run = Run::of(&mut self.command(arguments)).expect(1);
        assert!(run.stdout.ends_with("=====  AMDLLPC FAILED  =====\n"), "{}", run.stdout);
        run.stdout + &run.stderr
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeeds(&format!("-json {arguments}")).stdout).unwrap()
    }

    /// What the tool printed, with single spaces between its words.
    #[track_caller]
    fn words(&self, arguments: &str) -> String {
        self.succeeds(arguments).stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The code that these arguments give.
    #[track_caller]
    fn code(&self, arguments: &str) -> Vec<u8> {
        self.succeeds(&format!("-o code {arguments}"));
        self.read("code")
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
