//! Our share of the PAL metadata. LLVM adds what only it knows, such as the register counts.

use super::Plan;
use super::entry::HardwareStage;
use super::graphics::Registers;
use super::inputs::{Input, Signature};
use super::message_pack::{Map, list, map};
use crate::ir::Module;
use crate::model::{GraphicsState, Shader, Stage, Unit};
use crate::{Error, Result};
use serde::Serialize;

/// Without version 3, LLVM writes the old form, which has no LDS size.
const PAL_VERSION: [u32; 2] = [3, 0];
const UNMAPPED: u32 = u32::MAX;
const NO_SPILLING: u32 = 0xffff;
const MAX_VGPRS: u32 = 256;

/// Bits of the hardware's float mode. Both roundings are zero: to the nearest even.
const KEEP_F32_DENORMALS: u32 = 0x30;
const KEEP_F16_AND_F64_DENORMALS: u32 = 0xc0;

pub type Hash = [u64; 2];

/// One stage's share of the metadata.
pub struct Part {
    /// Its keys in `.shaders` and in `.hardware_stages`.
    keys: [&'static str; 2],
    pub registers: Registers,
    shader_hash: Hash,
    pipeline_hash: Hash,
    spill_threshold: u32,
    user_data_limit: u32,
}

impl Part {
    pub fn new(
        unit: &Unit<'_>,
        plan: &Plan,
        signature: &Signature,
        mut registers: Registers,
    ) -> Result<Self> {
        let spill_threshold = signature.spill_threshold.unwrap_or(NO_SPILLING);
        registers.stage.append(hardware_stage(plan, signature));
        if plan.stage == Stage::Compute {
            let size = list(unit.reflection.workgroup_size);
            registers.stage.append(map! { ".threadgroup_dimensions" => size });
            registers
                .pipeline
                .append(map! { ".compute_registers" => compute_registers(signature) });
        } else {
            registers.stage.append(map! {
                ".shader_spill_threshold" => spill_threshold,
                ".image_op" => unit.reflection.resources.iter().any(|it| it.image.is_some()),
            });
        }
        let api_key = match plan.stage {
            Stage::Compute => ".compute",
            Stage::Vertex => ".vertex",
            Stage::Fragment => ".pixel",
        };
        Ok(Self {
            keys: [api_key, HardwareStage::of(plan.stage).key],
            registers,
            shader_hash: plan.shader_hash,
            pipeline_hash: pipeline_hash(unit, plan)?,
            spill_threshold,
            user_data_limit: signature.user_data_limit,
        })
    }
}

/// Gives the module the metadata of a pipeline. Only a graphics pipeline has a `state`.
pub fn attach(module: Module<'_>, parts: Vec<Part>, state: Option<&GraphicsState>) -> Result<()> {
    let hashes = Vec::from_iter(parts.iter().map(|part| part.pipeline_hash));
    let pipeline_hash = match (&hashes[..], state) {
        (&[only], None) => only,
        _ => hash(&encode(&(hashes, state))?),
    };
    let mut pipeline = map! {
        ".api" => "Vulkan",
        ".type" => if state.is_some() { "Ngg" } else { "Cs" },
        ".internal_pipeline_hash" => pipeline_hash,
        ".xgl_cache_info" => map! { ".128_bit_cache_hash" => pipeline_hash },
        ".user_data_limit" => parts.iter().map(|it| it.user_data_limit).fold(1, u32::max),
        ".spill_threshold" => parts.iter().map(|it| it.spill_threshold).min().unwrap_or(NO_SPILLING),
    };
    let [mut shaders, mut stages, mut graphics] = <[Map; 3]>::default();
    for Part { keys: [api, hardware], registers, shader_hash, .. } in parts {
        let shader =
            map! { ".api_shader_hash" => shader_hash, ".hardware_mapping" => list([hardware]) };
        shaders.append(map! { api => shader });
        stages.append(map! { hardware => registers.stage });
        graphics.append(registers.graphics);
        pipeline.append(registers.pipeline);
    }
    pipeline.append(map! { ".shaders" => shaders, ".hardware_stages" => stages });
    if state.is_some() {
        pipeline.append(map! { ".graphics_registers" => graphics });
    }
    let root =
        map! { "amdpal.version" => list(PAL_VERSION), "amdpal.pipelines" => list([pipeline]) };
    let node = module.metadata_node(&[module.metadata_string(&encode(&root)?)]);
    module.add_named_metadata(c"amdgpu.pal.metadata.msgpack", node);
    Ok(())
}

fn compute_registers(signature: &Signature) -> Map {
    let reads_id = |axis| signature.used.contains(&Input::WorkgroupId(axis));
    map! {
        ".tgid_x_en" => reads_id(0),
        ".tgid_y_en" => reads_id(1),
        ".tgid_z_en" => reads_id(2),
        ".tg_size_en" => false,
        ".tidig_comp_cnt" => signature.last_local_axis,
    }
}

fn hardware_stage(plan: &Plan, signature: &Signature) -> Map {
    let settings = &plan.settings;
    let mapping = |sgpr| signature.user_data.get(sgpr).map_or(UNMAPPED, |&i| user_data_code(i));
    let limit =
        |wanted: Option<u32>, most| wanted.filter(|n| (1..most).contains(n)).unwrap_or(most);
    let f32_mode = if plan.keeps_f32_denormals { KEEP_F32_DENORMALS } else { 0 };
    map! {
        ".wavefront_size" => plan.wave_size,
        ".float_mode" => KEEP_F16_AND_F64_DENORMALS | f32_mode,
        ".user_sgprs" => signature.user_data.len() as u32,
        ".user_data_reg_map" => list((0..32).map(mapping)),
        ".sgpr_limit" => limit(settings.sgpr_limit, settings.gpu.max_sgprs()),
        ".vgpr_limit" => limit(settings.vgpr_limit, MAX_VGPRS),
        ".checksum_value" => plan.shader_hash[0] as u32,
    }
}

/// PAL's number for what a user SGPR holds. One entry maps both halves of an address.
fn user_data_code(input: Input) -> u32 {
    match input {
        Input::Root(dword) => dword,
        Input::GlobalTable => 0x1000_0000,
        Input::SpillTable => 0x1000_0002,
        Input::BaseVertex => 0x1000_0003,
        Input::BaseInstance => 0x1000_0004,
        Input::DrawIndex => 0x1000_0005,
        Input::NumWorkgroups(0) => 0x1000_0006,
        Input::ViewIndex => 0x1000_000b,
        Input::VertexTable => 0x1000_000f,
        _ => UNMAPPED,
    }
}

pub fn shader_hash(shader: &Shader<'_>, entry_point: &str) -> Result<Hash> {
    const SPIRV_HEADER_BYTES: usize = 20;
    let code = hash(shader.spirv.get(SPIRV_HEADER_BYTES..).unwrap_or_default());
    Ok(hash(&encode(&(code, entry_point, shader.specialization))?))
}

/// It covers choices as made, not as asked for, so that a pipeline and its dump give the same ELF.
fn pipeline_hash(unit: &Unit<'_>, plan: &Plan) -> Result<Hash> {
    let settings = &plan.settings;
    let budgets = [settings.vgpr_limit, settings.sgpr_limit, settings.waves_per_eu];
    let modes = (plan.wave_size, plan.keeps_f32_denormals, settings.wgp_mode);
    let mends = (settings.least_barrier_scope, settings.propagate_no_contraction);
    let choices = (&plan.layout, settings.gpu, modes, mends, budgets, unit.options.optimization);
    Ok(hash(&encode(&(plan.shader_hash, choices))?))
}

fn hash(bytes: &[u8]) -> Hash {
    let hash = xxhash_rust::xxh3::xxh3_128(bytes);
    [hash as u64, (hash >> 64) as u64]
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec(value).map_err(|error| Error::internal("metadata", error))
}
