//! Our share of the PAL metadata. LLVM adds what only it knows, such as the register counts.

use super::Plan;
use super::inputs::{Input, Signature};
use crate::ir::Module;
use crate::model::{Shader, Unit};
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

/// A MessagePack map, from `key => value` pairs.
macro_rules! map {
    ($($key:literal => $value:expr),* $(,)?) => {
        Node::Map(vec![$(($key, Node::from($value))),*])
    };
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Flag(bool),
    Number(u32),
    Hash(Hash),
    Text(&'static str),
    List(Vec<Node>),
    #[serde(serialize_with = "as_map")]
    Map(Vec<(&'static str, Node)>),
}

fn as_map<S: serde::Serializer>(pairs: &[(&str, Node)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

macro_rules! node_from {
    ($($ty:ty => $variant:ident),*) => {
        $(impl From<$ty> for Node {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

node_from!(bool => Flag, u32 => Number, Hash => Hash, &'static str => Text);

fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Node {
    Node::List(items.into_iter().map(Into::into).collect())
}

pub fn attach(
    unit: &Unit<'_>,
    module: Module<'_>,
    plan: &Plan,
    signature: &Signature,
) -> Result<()> {
    let (shader_hash, pipeline_hash) = (plan.shader_hash, pipeline_hash(unit, plan)?);
    let [x, y, z] = signature.workgroup_ids;
    let pipeline = map! {
        ".api" => "Vulkan",
        ".type" => "Cs",
        ".internal_pipeline_hash" => pipeline_hash,
        ".xgl_cache_info" => map! { ".128_bit_cache_hash" => pipeline_hash },
        ".user_data_limit" => signature.user_data_limit,
        ".spill_threshold" => signature.spill_threshold.unwrap_or(NO_SPILLING),
        ".shaders" => map! {
            ".compute" => map! {
                ".api_shader_hash" => shader_hash,
                ".hardware_mapping" => list([".cs"]),
            },
        },
        ".compute_registers" => map! {
            ".tgid_x_en" => x,
            ".tgid_y_en" => y,
            ".tgid_z_en" => z,
            ".tg_size_en" => false,
            ".tidig_comp_cnt" => signature.last_local_axis,
        },
        ".hardware_stages" => map! {
            ".cs" => hardware_stage(unit, plan, signature, shader_hash),
        },
    };
    let root =
        map! { "amdpal.version" => list(PAL_VERSION), "amdpal.pipelines" => list([pipeline]) };
    let node = module.metadata_node(&[module.metadata_string(&encode(&root)?)]);
    module.add_named_metadata(c"amdgpu.pal.metadata.msgpack", node);
    Ok(())
}

fn hardware_stage(unit: &Unit<'_>, plan: &Plan, signature: &Signature, hash: Hash) -> Node {
    let settings = &plan.settings;
    let mapping = |sgpr| signature.user_data.get(sgpr).map_or(UNMAPPED, |&i| user_data_code(i));
    let limit =
        |wanted: Option<u32>, most| wanted.filter(|n| (1..most).contains(n)).unwrap_or(most);
    let f32_mode = if plan.keeps_f32_denormals { KEEP_F32_DENORMALS } else { 0 };
    map! {
        ".threadgroup_dimensions" => list(unit.reflection.workgroup_size),
        ".wavefront_size" => plan.wave_size,
        ".float_mode" => KEEP_F16_AND_F64_DENORMALS | f32_mode,
        ".user_sgprs" => signature.user_data.len() as u32,
        ".user_data_reg_map" => list((0..32).map(mapping)),
        ".sgpr_limit" => limit(settings.sgpr_limit, settings.gpu.max_sgprs()),
        ".vgpr_limit" => limit(settings.vgpr_limit, MAX_VGPRS),
        ".checksum_value" => hash[0] as u32,
    }
}

/// PAL's number for what a user SGPR holds. One entry maps both halves of an address.
fn user_data_code(input: Input) -> u32 {
    match input {
        Input::Root(dword) => dword,
        Input::GlobalTable => 0x1000_0000,
        Input::SpillTable => 0x1000_0002,
        Input::NumWorkgroups(0) => 0x1000_0006,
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
