//! The command line, in LLVM's syntax: one dash or two, and switches that take `=false`.
//!
//! clap parses it, once the long names have been given their second dash.

use crate::failure::Failure;
use crate::legacy;
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};
use llpc::pipe::{DEFAULT_SHADOW_TABLE, State};
use llpc::{Emit, Optimization, Stop, Target, amdgpu, cpu, nvptx};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// The subgroup size of an AMD device, as amdllpc takes it.
const DEFAULT_SUBGROUP_SIZE: u32 = 64;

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
    /// CPU instructions: sse4.2, avx2, avx512, avx512-vnni, avx512-bf16 or host [default: avx2]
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

    /// Whether source lines are kept, if a flag says so either way.
    pub fn line_tables(&self) -> Option<bool> {
        self.debug_info.then_some(true).or(self.rare.trim_debug_info.map(|trim| !trim))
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

    /// Overrides a pipeline's options with those that flags give.
    pub fn apply(&self, State { options, amd, hides_wave_size, .. }: &mut State) {
        let rare = &self.rare;
        let number = |flag: Option<u32>, old| flag.map_or(old, |new| (new != 0).then_some(new));
        if self.amd_abi == Some(AmdAbi::Hsa) {
            amd.abi = amdgpu::Abi::Hsa;
        }
        amd.wave_size = number(self.wave_size, amd.wave_size);
        amd.vgpr_limit = number(rare.vgpr_limit, amd.vgpr_limit);
        amd.sgpr_limit = number(rare.sgpr_limit, amd.sgpr_limit);
        amd.waves_per_eu = number(rare.waves_per_eu, amd.waves_per_eu);
        amd.include_ir = rare.include_llvm_ir.unwrap_or(amd.include_ir);
        amd.propagate_no_contraction =
            rare.forward_propagate_no_contract.unwrap_or(amd.propagate_no_contraction);
        if let Some(is_enabled) = rare.enable_shadow_desc {
            amd.shadow_table = is_enabled.then_some(rare.shadow_desc_table_ptr_high);
        } else if amd.shadow_table == Some(DEFAULT_SHADOW_TABLE) {
            amd.shadow_table = Some(rare.shadow_desc_table_ptr_high);
        }
        // In amdllpc this flag is the device's default, which a pipeline's own size overrides.
        options.subgroup_size = options.subgroup_size.or(number(rare.subgroup_size, None));
        let wave_size_is_from_file = amd.wave_size.is_some() && self.wave_size.is_none();
        if *hides_wave_size && wave_size_is_from_file && self.target == TargetName::Amdgpu {
            options.subgroup_size.get_or_insert(DEFAULT_SUBGROUP_SIZE);
        }
        options.robust_buffer_access =
            rare.robust_buffer_access.unwrap_or(options.robust_buffer_access);
        options.disjoint_resources |= rare.disjoint_resources;
        options.line_tables = self.line_tables().unwrap_or(options.line_tables);
        options.optimization = match rare.llpc_opt {
            Some(Level::Quick) => Optimization::Quick,
            Some(Level::Default) => Optimization::Full,
            None => options.optimization,
        };
        options.override_workgroup_size([rare.size_x, rare.size_y, rare.size_z]);
        options.verify = rare.verify_ir;
        options.emit = self.emit();
    }

    /// The GPUs to compile for, if they are several. Otherwise only `None`.
    pub fn gpus(&self) -> Vec<Option<amdgpu::Gpu>> {
        if self.gfxip.len() > 1 {
            self.gfxip.iter().copied().map(Some).collect()
        } else {
            vec![None]
        }
    }

    /// No default depends on this machine, so that the same command always gives the same bytes.
    pub fn target(&self, gpu: Option<amdgpu::Gpu>, amd: amdgpu::Settings) -> Target {
        match self.target {
            TargetName::Amdgpu => {
                let gpu = gpu.or(self.gfxip.first().copied()).unwrap_or_default();
                Target::Amdgpu(amdgpu::Settings { gpu, ..amd })
            }
            TargetName::Nvptx => Target::Nvptx(nvptx::Settings { sm: self.sm.unwrap_or(90) }),
            TargetName::Cpu => {
                Target::Cpu(cpu::Settings { isa: self.isa.unwrap_or(cpu::Isa::Avx2) })
            }
            TargetName::Spirv => Target::Spirv,
        }
    }
}

/// Makes a boolean argument take `-name`, `-name=false` and `-name=0`, but never the next word.
pub fn switch(argument: Arg) -> Arg {
    let argument = argument.action(ArgAction::Set).value_parser(BoolishValueParser::new());
    argument.num_args(0..=1).require_equals(true).default_missing_value("true")
}

fn as_llvm_switch(argument: Arg) -> Arg {
    if matches!(argument.get_action(), ArgAction::SetTrue) {
        switch(argument).default_value("false")
    } else if argument.get_value_parser().type_id() == clap::value_parser!(bool).type_id() {
        switch(argument)
    } else {
        argument
    }
}

fn with_two_dashes(argument: OsString) -> OsString {
    match argument.as_encoded_bytes() {
        [b'-', b'I' | b'D' | b'-', ..] | [b'-', b'j', b'0'..=b'9', ..] | [b'-', _, b'=', ..] => {
            argument
        }
        [b'-', _, _, ..] => ["-".as_ref(), argument.as_os_str()].into_iter().collect(),
        _ => argument,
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
