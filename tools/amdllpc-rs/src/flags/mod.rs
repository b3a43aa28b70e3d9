//! The flags of the command line, and which of them go together.

mod legacy;
mod settings;
mod syntax;

use crate::failure::Failure;
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};
use llpc::pipe::DEFAULT_SHADOW_TABLE;
use llpc::{Emit, Stop, amdgpu, cpu};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use syntax::{as_llvm_switch, with_two_dashes};

const EXAMPLES: &str = "\
Options take one dash or two. The manual, amdllpc-rs.md, has the rest of them.

Examples:
  amdllpc-rs -gfxip=11.0 blur.comp                   writes blur.elf
  amdllpc-rs -gfxip=gfx1201 -S -g -o - blur.comp     shows assembly with source lines
  amdllpc-rs -gfxip=10.3,11.0,12.0 -stats blur.comp  compares three GPUs
  amdllpc-rs -gfxip=11.0 -stats sky.vert sky.frag    writes both stages to sky.elf
  amdllpc-rs -target=nvptx -spec=RADIUS=4 blur.spv   writes blur.ptx
  amdllpc-rs -gfxip=11.0 -stats -o out shaders/      compiles a folder on all cores";

/// Compiles Vulkan shaders for AMD and NVIDIA GPUs and for CPUs.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_override_self = true)]
pub struct Flags {
    /// .spv, .spvasm, .comp, .vert, .frag, .hlsl or .pipe file, FILE,ENTRY, or folder
    #[arg(value_name = "INPUT", value_hint = clap::ValueHint::AnyPath)]
    pub inputs: Vec<OsString>,
    /// Output file, - for standard output, or the folder for a batch
    #[arg(short, alias = "o", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// amdgpu (the default), nvptx, cpu or spirv
    #[arg(long, default_value = "amdgpu", hide_default_value = true, hide_possible_values = true)]
    pub target: TargetName,
    /// Reads the inputs as this, whatever their suffix
    #[arg(short = 'x', long = "language", value_name = "LANGUAGE")]
    pub language: Option<Language>,
    /// AMD GPU, as 11.0 or gfx1100, or several to compare [default: 10.1]
    #[arg(long, value_name = "GPU,...", value_delimiter = ',', action = ArgAction::Set)]
    gfxip: Vec<amdgpu::Gpu>,
    /// AMD output: pal (the default), or hsa for ROCm
    #[arg(long, value_name = "ABI", hide_possible_values = true)]
    amd_abi: Option<AmdAbi>,
    /// AMD wave size, 32 or 64
    #[arg(long, alias = "native-wave-size", value_name = "N")]
    wave_size: Option<u32>,
    /// NVIDIA compute capability [default: 90]
    #[arg(long, value_name = "N", value_parser = compute_capability)]
    sm: Option<u32>,
    /// CPU instructions: sse4.2, avx2, avx512, avx512-vnni, avx512-bf16, avx512-vbmi or host [default: avx2]
    #[arg(long, value_parser = instruction_set)]
    isa: Option<cpu::Isa>,
    /// Sets a specialization constant, by SpecId or name
    #[arg(long = "spec", value_name = "ID=VALUE")]
    pub constants: Vec<String>,
    /// Adds a folder for #include
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Defines a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Writes assembly, as -filetype=asm does
    #[arg(short = 'S')]
    assembly: bool,
    /// Keeps source lines, in line tables and in assembly
    #[arg(short = 'g')]
    debug_info: bool,
    /// Writes AMD assembly with the live registers beside each instruction
    #[arg(long)]
    pub live_registers: bool,
    /// Writes LLVM IR
    #[arg(long)]
    emit_llvm: bool,
    /// Shows registers, spills, memory, occupancy, the instruction mix and remarks
    #[arg(long)]
    stats: bool,
    /// Shows bindings, the layout of blocks, image types and constants
    #[arg(long)]
    reflect: bool,
    /// Reports as JSON, a line for each input
    #[arg(long)]
    pub json: bool,
    /// Writes the inputs as a rule for Make or Ninja
    #[arg(long, alias = "MF", value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Compiles each file on its own, as folders are
    #[arg(long)]
    pub batch: bool,
    /// Gives up on a pipeline that takes longer to compile
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Shows the IR after these passes, or after `all`
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Shows the time that each pass takes
    #[arg(long, alias = "enable-timer-profile")]
    pub time_passes: bool,
    /// Shows the SPIR-V, the IR and the assembly
    #[arg(short, aliases = ["v", "enable-outs"])]
    pub verbose: bool,
    #[command(flatten)]
    pub rare: RareFlags,
}

/// The flags that `--help` leaves to the manual.
#[derive(clap::Args)]
pub struct RareFlags {
    #[arg(long, hide = true)]
    pub stage: Option<StageName>,
    #[arg(long, hide = true)]
    pub unlinked: bool,
    #[arg(long, hide = true)]
    filetype: Option<FileType>,
    #[arg(long, hide = true)]
    emit_llvm_bc: bool,
    #[arg(long, hide = true)]
    pub emit_lgc: bool,
    #[arg(long, hide = true)]
    pub stop_after: Option<String>,
    #[arg(long, hide = true)]
    pub print_after_all: bool,
    #[arg(long, hide = true, value_delimiter = ',')]
    pub passes: Vec<String>,
    #[arg(long, hide = true)]
    verify_ir: bool,
    #[arg(long, hide = true)]
    trim_debug_info: Option<bool>,
    #[arg(long, hide = true)]
    pub validate_spirv: Option<bool>,
    #[arg(long, hide = true)]
    pub target_env: Option<llpc_source::Environment>,
    #[arg(long, hide = true)]
    pub register_shift: Option<llpc_source::RegisterShifts>,
    #[arg(long, hide = true)]
    enable_shadow_desc: Option<bool>,
    #[arg(long, hide = true, default_value_t = DEFAULT_SHADOW_TABLE)]
    shadow_desc_table_ptr_high: u32,
    #[arg(long, hide = true)]
    forward_propagate_no_contract: Option<bool>,
    #[arg(long, hide = true)]
    pub auto_layout_desc: Option<bool>,
    #[arg(long, hide = true)]
    pub enable_pipeline_dump: bool,
    #[arg(long, hide = true, default_value = ".")]
    pub pipeline_dump_dir: PathBuf,
    #[arg(long, hide = true, short = 'j')]
    pub num_threads: Option<usize>,
    #[arg(long = "MD", hide = true)]
    pub depfile_beside_output: bool,
    #[arg(long, hide = true, alias = "opt")]
    llpc_opt: Option<Level>,
    #[arg(long, hide = true)]
    robust_buffer_access: Option<bool>,
    #[arg(long, hide = true)]
    disjoint_resources: bool,
    #[arg(long, hide = true)]
    pub scalar_block_layout: bool,
    #[arg(long, hide = true)]
    subgroup_size: Option<u32>,
    #[arg(long, hide = true)]
    vgpr_limit: Option<u32>,
    #[arg(long, hide = true)]
    sgpr_limit: Option<u32>,
    #[arg(long, hide = true)]
    waves_per_eu: Option<u32>,
    #[arg(long, hide = true)]
    include_llvm_ir: Option<bool>,
    #[arg(long = "override-threadGroupSizeX", hide = true, default_value_t)]
    size_x: u32,
    #[arg(long = "override-threadGroupSizeY", hide = true, default_value_t)]
    size_y: u32,
    #[arg(long = "override-threadGroupSizeZ", hide = true, default_value_t)]
    size_z: u32,
    #[arg(long, hide = true)]
    pub log_file_outs: Option<PathBuf>,
    #[arg(long, hide = true)]
    cap: bool,
    #[arg(long, hide = true)]
    ext: bool,
    #[arg(long, hide = true)]
    completions: Option<clap_complete::Shell>,
    #[arg(long, hide = true)]
    mcpu: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TargetName {
    Amdgpu,
    Nvptx,
    Cpu,
    Spirv,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    #[value(alias = "comp")]
    Glsl,
    Hlsl,
    Spvasm,
    Spv,
    Pipe,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StageName {
    #[value(alias = "compute")]
    Comp,
    #[value(alias = "vertex")]
    Vert,
    #[value(alias = "fragment")]
    Frag,
}

impl From<StageName> for llpc::Stage {
    fn from(name: StageName) -> Self {
        match name {
            StageName::Comp => Self::Compute,
            StageName::Vert => Self::Vertex,
            StageName::Frag => Self::Fragment,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AmdAbi {
    Pal,
    Hsa,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FileType {
    Obj,
    Asm,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(alias = "none")]
    Quick,
    #[value(alias = "fast")]
    Default,
}

impl Flags {
    /// Parses the command line. Also gives notes on the flags that have no effect.
    pub fn read(arguments: impl Iterator<Item = OsString>) -> Result<(Self, Vec<String>), Failure> {
        // The help is made before the switches get their optional value, which would clutter it.
        let help = Self::command().render_help();
        let command = Self::command().mut_args(as_llvm_switch).override_help(help);
        let command = command.args(legacy::arguments());
        let matches =
            command.try_get_matches_from(arguments.map(with_two_dashes)).map_err(usage)?;
        let flags = Self::from_arg_matches(&matches).map_err(usage)?;
        flags.check()?;
        Ok((flags, legacy::review(&matches)?))
    }

    fn check(&self) -> Result<(), Failure> {
        let (rare, is) = (&self.rare, |target| self.target == target);
        let writes_ir =
            [self.emit_llvm, rare.emit_llvm_bc, rare.emit_lgc, rare.stop_after.is_some()];
        let faults = [
            (
                rare.mcpu.is_some(),
                "Option -mcpu is not supported in amdllpc-rs, use -gfxip instead",
            ),
            (!self.gfxip.is_empty() && !is(TargetName::Amdgpu), "-gfxip needs -target=amdgpu"),
            (self.time_limit.is_some() && !rare.passes.is_empty(), "-passes takes no -time-limit"),
            (self.gfxip.len() > 1 && !rare.passes.is_empty(), "-passes takes one GPU"),
            (
                self.gfxip.len() > 1 && self.depfile.is_some(),
                "-depfile takes one GPU; -MD writes one for each output",
            ),
            (
                self.live_registers && !(is(TargetName::Amdgpu) && self.emit() == Emit::Assembly),
                "-live-registers needs assembly for -target=amdgpu",
            ),
            (self.amd_abi.is_some() && !is(TargetName::Amdgpu), "-amd-abi needs -target=amdgpu"),
            (self.sm.is_some() && !is(TargetName::Nvptx), "-sm needs -target=nvptx"),
            (self.isa.is_some() && !is(TargetName::Cpu), "-isa needs -target=cpu"),
            (
                self.wave_size.is_some() && !is(TargetName::Amdgpu),
                "-wave-size needs -target=amdgpu; the other targets take -subgroup-size",
            ),
            (
                self.verbose && rare.num_threads.is_some_and(|threads| threads != 1),
                "Verbose output is not available when compiling with multiple threads",
            ),
            (
                writes_ir.iter().filter(|&&given| given).count() > 1,
                "give only one of -emit-llvm, -emit-llvm-bc, -emit-lgc and -stop-after",
            ),
        ];
        let fault = faults.into_iter().find(|(applies, _)| *applies);
        fault.map_or(Ok(()), |(_, message)| Err(Failure::Usage(message.into())))
    }

    /// The text that `-cap`, `-ext` or `-completions` asks for in place of a compilation.
    pub fn requested_list(&self) -> Option<String> {
        if let Some(shell) = self.rare.completions {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Self::command(), "amdllpc-rs", &mut script);
            return Some(String::from_utf8_lossy(&script).into_owned());
        }
        let capabilities = llpc::capabilities().filter(|_| self.rare.cap);
        let extensions = llpc::extensions().filter(|_| self.rare.ext);
        let lines = capabilities.chain(extensions).map(|name| format!("{name}\n"));
        (self.rare.cap || self.rare.ext).then(|| lines.collect())
    }

    /// When to give up on a pipeline that starts now.
    pub fn stop(&self) -> Stop {
        self.time_limit.map_or_else(Stop::new, |limit| Stop::new().after(limit))
    }

    /// JSON with neither `-stats` nor `-reflect` has both.
    pub fn shows_statistics(&self) -> bool {
        self.stats || (self.json && !self.reflect)
    }

    pub fn shows_reflection(&self) -> bool {
        self.reflect || (self.json && !self.stats)
    }

    pub fn writes_to_stdout(&self) -> bool {
        self.output.as_ref().is_some_and(|path| path.as_os_str() == "-")
    }

    pub fn emit(&self) -> Emit {
        if self.emit_llvm || self.rare.emit_lgc || self.rare.stop_after.is_some() {
            Emit::LlvmIr
        } else if self.rare.emit_llvm_bc {
            Emit::LlvmBitcode
        } else if self.assembly || self.live_registers || self.rare.filetype == Some(FileType::Asm)
        {
            Emit::Assembly
        } else {
            Emit::Binary
        }
    }

    /// The suffix of an output that `-o` does not name.
    pub fn output_suffix(&self) -> &'static str {
        match (self.emit(), self.target) {
            _ if !self.rare.passes.is_empty() => "out.ll",
            (Emit::LlvmIr, _) => "ll",
            (Emit::LlvmBitcode, _) => "bc",
            (_, TargetName::Nvptx) => "ptx",
            (Emit::Assembly, TargetName::Spirv) => "out.spvasm",
            (Emit::Assembly, _) => "s",
            (_, TargetName::Amdgpu) if self.amd_abi == Some(AmdAbi::Hsa) => "hsaco",
            (_, TargetName::Amdgpu) => "elf",
            (_, TargetName::Cpu) => "o",
            (_, TargetName::Spirv) => "out.spv",
        }
    }
}

fn usage(error: clap::Error) -> Failure {
    if !error.use_stderr() {
        // The help or the version was asked for.
        error.exit();
    }
    let text = error.to_string();
    Failure::Usage(text.trim_start_matches("error: ").trim_end().to_owned())
}

fn compute_capability(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.trim_start_matches("sm_").replace('.', "").parse()
}

fn instruction_set(text: &str) -> llpc::Result<cpu::Isa> {
    if text == "host" { Ok(cpu::Isa::host()) } else { text.parse() }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0, such as 2.5")
}
