//! Makes PAL ELFs from assembly text, with LLVM's assembler, and runs them.

use amd_emulator::{Error, Heap, Memory, Shader};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetTriple,
};

/// A shader whose root user data starts with the address of its output.
pub struct Program {
    pub code: String,
    pub gpu: &'static str,
    pub wave_size: u32,
    /// Keys of the metadata, in YAML: of the pipeline, its registers and its hardware stage.
    pub pipeline: &'static str,
    pub registers: &'static str,
    pub stage: &'static str,
}

impl Program {
    /// One full wave, with the output's address in `s[0:1]`.
    pub fn new(code: &str, wave_size: u32) -> Self {
        let stage = match wave_size {
            32 => ".threadgroup_dimensions: [32, 1, 1], .user_sgprs: 2, .user_data_reg_map: [0, 1]",
            _ => ".threadgroup_dimensions: [64, 1, 1], .user_sgprs: 2, .user_data_reg_map: [0, 1]",
        };
        let (gpu, pipeline) = ("gfx1100", ".user_data_limit: 2");
        Self { code: code.into(), gpu, wave_size, pipeline, registers: "", stage }
    }

    pub fn elf(&self) -> Vec<u8> {
        let Self { code, gpu, wave_size, pipeline, registers, stage } = self;
        let text = format!(
            ".text
            _amdgpu_cs_main:
            {code}
            s_endpgm
            .size _amdgpu_cs_main, . - _amdgpu_cs_main
            .amdgpu_pal_metadata
            {{ amdpal.version: [3, 0], amdpal.pipelines: [{{ {pipeline}, \
            .compute_registers: {{ {registers} }}, .hardware_stages: {{ .cs: {{ {stage}, \
            .wavefront_size: {wave_size}, .vgpr_count: 24, .lds_size: 512, .float_mode: 192, \
            .scratch_en: true, .scratch_memory_size: 16 }} }} }}] }}
            .end_amdgpu_pal_metadata"
        );
        assemble(&text, gpu, *wave_size)
    }

    /// Runs it with `more` user data, and returns `count` dwords of output.
    pub fn run(&self, more: &[u32], groups: [u32; 3], count: usize) -> Result<Vec<u32>, Error> {
        let mut memory = Memory::default();
        let output = memory.allocate(Heap::Data, vec![0; 4 * count]);
        let root = [&[output as u32, (output >> 32) as u32], more].concat();
        Shader::load(&self.elf(), &mut memory)?.dispatch(&mut memory, &root, groups)?;
        Ok(dwords(&mut memory, output, count))
    }
}

pub fn assemble(text: &str, gpu: &str, wave_size: u32) -> Vec<u8> {
    Target::initialize_amd_gpu(&InitializationConfig::default());
    let (triple, context) = (TargetTriple::create("amdgcn--amdpal"), Context::create());
    let halves = if gpu.starts_with("gfx10") { "" } else { "+real-true16," };
    let (features, level) = (format!("{halves}+wavefrontsize{wave_size}"), OptimizationLevel::None);
    let target = Target::from_triple(&triple).unwrap();
    let machine = target.create_target_machine(
        &triple,
        gpu,
        &features,
        level,
        RelocMode::Default,
        CodeModel::Default,
    );
    let module = context.create_module("test");
    module.set_triple(&triple);
    module.set_inline_assembly(text);
    machine.unwrap().write_to_memory_buffer(&module, FileType::Object).unwrap().as_slice().to_vec()
}

pub fn dwords(memory: &mut Memory, address: u64, count: usize) -> Vec<u32> {
    let bytes = memory.bytes(address, 4 * count).unwrap();
    bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect()
}

/// Runs instructions that are separated by `;`, with the lane in `v0`, and returns each `v1`.
pub fn lanes(code: &str, wave_size: u32) -> Result<Vec<u32>, Error> {
    lanes_on("gfx1100", code, wave_size)
}

pub fn lanes_on(gpu: &'static str, code: &str, wave_size: u32) -> Result<Vec<u32>, Error> {
    let dword = if gpu.starts_with("gfx10") { "dword" } else { "b32" };
    let code = format!("{code}; v_lshlrev_b32 v0, 2, v0; global_store_{dword} v0, v1, s[0:1]");
    let program = Program { gpu, ..Program::new(&code.replace(';', "\n"), wave_size) };
    program.run(&[], [1; 3], wave_size as usize)
}
