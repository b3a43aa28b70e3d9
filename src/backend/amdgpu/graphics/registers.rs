//! The metadata from which PAL sets the fixed hardware up for a vertex or fragment shader.

use super::GROUP_THREADS;
use super::color::{Exports, Form, MAX_TARGETS};
use super::varyings::{Kind, Packing, Parameter, Partner, location_of};
use super::vertex::Outputs;
use crate::backend::amdgpu::Plan;
use crate::backend::amdgpu::inputs::Pixel;
use crate::backend::amdgpu::message_pack::{Map, list, map};
use crate::ir::Function;
use crate::model::{DepthBound, Interface};

/// A stage's share of the metadata.
#[derive(Default)]
pub struct Registers {
    pub pipeline: Map,
    pub graphics: Map,
    pub stage: Map,
    /// The parameters that a fragment shader reads.
    pub parameters: Vec<Parameter>,
    /// Whether it has a colour export, and one of depth.
    pub exports: [bool; 2],
}

/// The hardware's number for a position of four floats.
const FOUR_COMPONENTS: u32 = 4;
const POSITION_SLOTS: usize = 5;

/// In place of a parameter: none. Beside one with flat shading: the value of each vertex.
const NO_PARAMETER: u32 = 0x20;

pub fn of_vertex(plan: &Plan, outputs: &Outputs, reads_instance: bool) -> Registers {
    let (gpu, state, count) = (plan.gpu, &plan.around.state, outputs.parameters.len() as u32);
    let vectors = (outputs.clip_distances + outputs.cull_distances).div_ceil(4);
    let positions = 1 + usize::from(outputs.has_miscellany()) + vectors;
    let position_format = |slot| if slot < positions { FOUR_COMPONENTS } else { 0 };
    let primitive = ["PointList", "LineStrip", "TriStrip"][state.topology.vertices() as usize - 1];
    let mut stages = map! {
        ".primgen_en" => true,
        ".primgen_passthru_no_msg" => !gpu.needs_export_room(),
        ".gs_w32_en" => plan.wave_size == 32,
        ".max_primgroup_in_wave" => 2,
    };
    // Each count is that of the last register which is filled, after `v0` or the vertex id.
    let last_for_instance = gpu.instance_id_vgpr() - gpu.vertex_id_vgpr();
    let last_for_primitive = gpu.primitive_id_vgpr() - u32::from(!outputs.primitive_id);
    let mut graphics = map! {
        ".es_vgpr_comp_cnt" => if reads_instance { last_for_instance } else { 0 },
        ".gs_vgpr_comp_cnt" => last_for_primitive,
        ".vgt_primitive_id_en" => outputs.primitive_id,
        ".ngg_disable_provok_reuse" => outputs.primitive_id,
        ".vgt_reuse_off" => outputs.viewport,
        ".vgt_gs_mode" => map! {
            ".mode" => 3,
            ".onchip" => 1,
            ".es_write_optimize" => false,
            ".gs_write_optimize" => true,
        },
        ".vgt_gs_onchip_cntl" => map! {
            ".es_verts_per_subgroup" => GROUP_THREADS,
            ".gs_prims_per_subgroup" => GROUP_THREADS,
            ".gs_inst_prims_per_subgrp" => GROUP_THREADS,
        },
        ".max_verts_per_subgroup" => GROUP_THREADS,
        ".ge_ngg_subgrp_cntl" => map! { ".prim_amp_factor" => 1, ".threads_per_subgroup" => 256 },
        ".ia_multi_vgt_param" => map! { ".primgroup_size" => GROUP_THREADS - 1 },
        ".vgt_gs_max_vert_out" => 1,
        ".vgt_gs_per_vs" => 2,
        ".vgt_gs_out_prim_type" => map! { ".outprim_type" => primitive },
        ".spi_shader_idx_format" => 1,
        ".spi_shader_pos_format" => list((0..POSITION_SLOTS).map(position_format)),
        ".spi_vs_out_config" => map! {
            ".no_pc_export" => count == 0,
            ".vs_export_count" => count.saturating_sub(1),
        },
        ".pa_cl_vs_out_cntl" => output_control(outputs, vectors),
        ".pa_cl_clip_cntl" => map! {
            ".dx_linear_attr_clip_ena" => true,
            ".rasterization_kill" => state.rasterizer_discard,
            ".vte_vport_provoke_disable" => outputs.viewport,
        }
        .with_each(6, |n| (format!(".user_clip_plane{n}_ena"), state.user_clip_planes >> n & 1 != 0)),
        ".pa_cl_vte_cntl" => map! {
            ".x_scale_ena" => true,
            ".x_offset_ena" => true,
            ".y_scale_ena" => true,
            ".y_offset_ena" => true,
            ".z_scale_ena" => true,
            ".z_offset_ena" => true,
            ".vtx_w0_fmt" => true,
        },
        // Centres at halves, and positions rounded to the nearest even 256th of a pixel.
        ".pa_su_vtx_cntl" => map! { ".pix_center" => true, ".round_mode" => 2, ".quant_mode" => 5 },
    };
    if gpu.has_export_stage() {
        stages.append(map! { ".es_stage_en" => 2, ".primgen_passthru_en" => true });
        graphics.append(map! { ".vgt_esgs_ring_itemsize" => 1 });
    }
    graphics.append(map! { ".vgt_shader_stages_en" => stages });

    let mut pipeline = map! {
        ".nggSubgroupSize" => GROUP_THREADS,
        ".uses_viewport_array_index" => outputs.viewport,
    };
    if matches!(plan.around.partner, Partner::Unknown) && count > 0 {
        let semantic = |(index, parameter): (u32, _)| {
            map! { ".semantic" => location_of(parameter), ".index" => index }
        };
        let semantics = list((0..).zip(&outputs.parameters).map(semantic));
        pipeline.append(map! { ".preraster_output_semantic" => semantics });
    }
    let stage = map! { ".offchip_lds_en" => false };
    Registers { pipeline, graphics, stage, ..Registers::default() }
}

/// A point is only ever culled, so the clip distances cull too.
fn output_control(outputs: &Outputs, distance_vectors: usize) -> Map {
    let (clip, all) = (outputs.clip_distances, outputs.clip_distances + outputs.cull_distances);
    map! {
        ".use_vtx_point_size" => outputs.point_size,
        ".use_vtx_render_target_indx" => outputs.layer,
        ".use_vtx_viewport_indx" => outputs.viewport,
        ".use_vtx_vrs_rate" => outputs.shading_rate,
        ".bypass_prim_rate_combiner" => outputs.shading_rate,
        ".vs_out_misc_vec_ena" => outputs.has_miscellany(),
        ".vs_out_misc_side_bus_ena" => outputs.has_miscellany() || distance_vectors > 0,
        ".vs_out_cc_dist0_vec_ena" => distance_vectors > 0,
        ".vs_out_cc_dist1_vec_ena" => distance_vectors > 1,
    }
    .with_each(clip, |n| (format!(".clip_dist_ena_{n}"), true))
    .with_each(all, |n| (format!(".cull_dist_ena_{n}"), true))
}

/// What a fragment shader does, beside reading varyings and exporting.
pub struct FragmentUses {
    pub discards: bool,
    pub provoking_vertices: bool,
    pub coverage: bool,
    pub per_sample: bool,
}

pub fn of_fragment(
    plan: &Plan,
    interface: &Interface,
    packing: Packing,
    exports: &Exports,
    uses: &FragmentUses,
) -> Registers {
    let Packing { parameters, attributes, .. } = packing;
    // PAL wants at least one.
    let controls =
        if attributes.is_empty() { &[(Kind::Interpolated, None)] } else { &attributes[..] };
    let form = |n| exports.forms.get(n).copied().unwrap_or(Form::None) as u32;
    let mut graphics = map! {
        ".spi_ps_input_cntl" => list(controls.iter().copied().map(attribute_control)),
        ".spi_ps_in_control" => map! {
            ".num_interps" => attributes.len() as u32,
            ".ps_w32_en" => plan.wave_size == 32,
        },
        ".spi_baryc_cntl" => map! {
            ".front_face_all_bits" => true,
            ".pos_float_location" => if uses.per_sample { 2 } else { 0 },
        },
        ".ps_iter_sample" => uses.per_sample,
        ".ps_load_provoking_vtx" => uses.provoking_vertices,
        ".db_shader_control" => depth_control(plan, interface, exports, uses.discards),
        ".spi_shader_z_format" => exports.depth_form() as u32,
        ".spi_shader_col_format" =>
            map! {}.with_each(MAX_TARGETS, |n| (format!(".col_{n}_export_format"), form(n))),
        ".cb_shader_mask" =>
            map! {}.with_each(MAX_TARGETS, |n| (format!(".output{n}_enable"), exports.masks[n])),
    };
    if attributes.iter().any(|(kind, _)| *kind == Kind::PointCoord) {
        graphics.append(map! {
            ".spi_interp_control" => map! {
                ".point_sprite_ena" => true,
                ".point_sprite_override_x" => "S",
                ".point_sprite_override_y" => "T",
                ".point_sprite_override_z" => "Zero",
                ".point_sprite_override_w" => "One",
            },
        });
    }
    let mut pipeline = map! {
        ".num_interpolants" => controls.len() as u32,
        ".ps_sample_mask" => uses.coverage || exports.depth_mask & 4 != 0,
        ".ps_dummy_export" => exports.is_placeholder,
    };
    if matches!(plan.around.partner, Partner::Unknown) && !parameters.is_empty() {
        let read = attributes.iter().filter_map(|&(_, parameter)| parameters.get(parameter?));
        let semantics = list(read.map(|parameter| map! { ".semantic" => location_of(parameter) }));
        pipeline.append(map! { ".ps_input_semantic" => semantics });
    }
    let stage = map! {
        ".uses_uavs" => interface.writes_memory,
        ".writes_uavs" => interface.writes_memory,
        ".writes_depth" => exports.depth_mask & 1 != 0,
    };
    let exports = [!exports.forms.is_empty(), exports.depth_mask != 0];
    Registers { pipeline, graphics, stage, parameters, exports }
}

/// The names of [`Pixel::ALL`].
const PIXEL_INPUTS: &str = "persp_sample persp_center persp_centroid persp_pull_model \
    linear_sample linear_center linear_centroid line_stipple_tex pos_x_float pos_y_float \
    pos_z_float pos_w_float front_face ancillary sample_coverage pos_fixed_pt";

/// Gives registers to the inputs that an optimised fragment shader still reads.
pub fn enable_pixel_inputs(entry: Function<'_>) -> Map {
    let parameters = entry.parameters();
    let inputs = &parameters[parameters.len() - Pixel::ALL.len()..];
    let mut mask = inputs.iter().rfold(0, |mask, input| mask << 1 | u32::from(input.is_used()));
    // The hardware hangs without any weights, and has `w` only beside those with perspective.
    let has_w = mask >> Pixel::W as u32 & 1 != 0;
    let after_weights = if has_w { Pixel::LinearSample } else { Pixel::LineStipple };
    if mask.trailing_zeros() >= after_weights as u32 {
        mask |= 1 << Pixel::SmoothCenter as u32;
    }
    entry.add_string_attribute("InitialPSInputAddr", &mask.to_string());
    let names = Vec::from_iter(PIXEL_INPUTS.split(' '));
    let flags =
        || map! {}.with_each(names.len(), |n| (format!(".{}_ena", names[n]), mask >> n & 1 != 0));
    map! { ".spi_ps_input_ena" => flags(), ".spi_ps_input_addr" => flags(), ".ps_extra_lds_size" => 0 }
}

fn attribute_control((kind, parameter): (Kind, Option<usize>)) -> Map {
    let offset = parameter.map_or(NO_PARAMETER, |index| index as u32);
    map! {
        ".offset" => if kind == Kind::PerVertex { offset | NO_PARAMETER } else { offset },
        ".flat_shade" => matches!(kind, Kind::Flat | Kind::PerVertex),
        ".pt_sprite_tex" => kind == Kind::PointCoord,
    }
}

/// A shader that writes memory must run for hidden fragments too, unless it asks for early tests.
fn depth_control(plan: &Plan, interface: &Interface, exports: &Exports, discards: bool) -> Map {
    let (early, writes) = (interface.early_tests, interface.writes_memory);
    let exported = |channel: u32| exports.depth_mask >> channel & 1 != 0;
    map! {
        ".z_order" => u32::from(early || !writes),
        ".depth_before_shader" => early,
        ".exec_on_hier_fail" => writes && !early,
        ".exec_on_noop" => writes,
        ".kill_enable" => discards,
        ".z_export_enable" => exported(0),
        ".stencil_test_val_export_enable" => exported(1),
        ".mask_export_enable" => exported(2),
        ".alpha_to_mask_disable" => !plan.around.state.alpha_to_coverage,
        ".pre_shader_depth_coverage_enable" => interface.post_depth_coverage,
        ".conservative_z_export" => match interface.depth {
            DepthBound::Less => 1,
            DepthBound::Greater => 2,
            DepthBound::Any | DepthBound::Unchanged => 0,
        },
    }
}
