//! Shader and pipeline options. Their names differ, so one table serves both sections.

use super::syntax::Entry;
use super::{Result, State};
use llpc::{Denormals, Optimization};

/// Options that cannot matter: layouts always follow the module's decorations, a subgroup is as
/// wide as its wave unless a size is required, and the rest concern other stages or LLPC's caches.
const IRRELEVANT: &str = "scalarBlockLayout allowVaryWaveSize clientHash clientMetadata unlinked \
    allowReZ forceLateZ waveBreakSize adjustDepthImportVrs disableGlPositionOpt updateDescInElf \
    viewIndexFromDeviceIndex enableRobustUnboundVertex enableImplicitInvariantExports \
    optimizeTessFactor enableInterpModePatch enablePrimGeneratedQuery disablePerCompFetch \
    optimizePointSizeWrite internalRtShaders enableRayQuery shadowDescriptorTableUsage \
    shadowDescriptorTablePtrHigh pageMigrationEnabled enableRelocatableShaderElf";

/// Options under which a valid shader computes the same, only at another speed.
const TUNING: &str = "maxThreadGroupsPerComputeUnit forceLoopUnrollCount useSiScheduler \
    disableCodeSinking favorLatencyHiding enableLoadScalarizer disableLicm unrollThreshold \
    scalarThreshold disableLoopUnroll disableLicmThreshold unrollHintThreshold \
    dontUnrollHintThreshold fastMathFlags ldsSpillLimitDwords scalarizeWaterfallLoads \
    overrideForceThreadIdSwizzling nsaThreshold aggressiveInvariantLoads enablePerformanceData \
    workaroundStorageImageFormats disableReadFirstLaneWorkaround forwardPropagateNoContract \
    workgroupRoundRobin cachePolicyLlc temporalHintShaderControl forceMemoryBarrierScope \
    scheduleStrategy promoteAllocaRegLimit promoteAllocaRegRatio includeDisassembly \
    disableImageResourceCheck reconfigWorkgroupLayout forceCsThreadIdSwizzling \
    threadGroupSwizzleMode forceNonUniformResourceIndexStageMask expertSchedulingMode \
    cacheScopePolicyControl temporalHintControl padBufferSizeToNextDword";

/// Options that change results or the interface to the driver.
const UNIMPLEMENTED: &str = "deviceIndex trapPresent debugMode noContractOpDot disableFMA \
    disableFastMathFlags backwardPropagateNoContract constantBufferBindingOffset \
    imageSampleDrefReturnsRgba forceUnderflowPrevention enableScratchAccessBoundsChecks \
    resourceLayoutScheme reverseThreadGroup shaderLibrary glState.replaceSetWithResourceType \
    glState.enableCombinedTexture glState.bindlessTextureMode glState.bindlessImageMode \
    replaceSetWithResourceType enableCombinedTexture";

/// Takes the entry if its key is known. The names of tuning options in use go to `ignored`.
pub fn read<'a>(entry: &Entry<'a>, state: &mut State, ignored: &mut Vec<&'a str>) -> Result<bool> {
    let name = entry.key.strip_prefix("options.").unwrap_or(entry.key);
    let is_in = |names: &str| names.split(' ').any(|known| known == name);
    if is_in(UNIMPLEMENTED) && !is_default(entry) {
        return Err(entry.error(format!("`{name}` would change the code, and is not implemented")));
    }
    if is_in(TUNING) && !is_default(entry) {
        ignored.push(name);
    }
    let is_group = ["rtState.", "glState."].iter().any(|group| name.starts_with(group));
    Ok(is_group
        || [IRRELEVANT, TUNING, UNIMPLEMENTED].map(is_in).contains(&true)
        || apply(name, entry, state)?)
}

fn is_default(entry: &Entry<'_>) -> bool {
    entry.boolean() == Ok(false)
        || ["", "Auto", "Default", "None", "Compact"].contains(&entry.value)
}

fn apply(name: &str, entry: &Entry<'_>, State { options, amd, .. }: &mut State) -> Result<bool> {
    match name {
        "waveSize" => amd.wave_size = entry.optional_number()?,
        "subgroupSize" => options.subgroup_size = entry.optional_number()?,
        "wgpMode" => amd.wgp_mode = entry.boolean()?,
        "vgprLimit" => amd.vgpr_limit = limit(entry)?,
        "sgprLimit" => amd.sgpr_limit = limit(entry)?,
        "wavesPerEu" => amd.waves_per_eu = limit(entry)?,
        "fp32DenormalMode" => amd.f32_denormals = denormals(entry)?,
        "includeIr" => amd.include_ir = entry.boolean()?,
        "lineTables" => options.line_tables = entry.boolean()?,
        "robustBufferAccess" | "extendedRobustness.robustBufferAccess" => {
            options.robust_buffer_access |= entry.boolean()?;
        }
        "extendedRobustness.robustImageAccess" => options.robust_image_access |= entry.boolean()?,
        "extendedRobustness.nullDescriptor" => {
            options.robust_buffer_access |= entry.boolean()?;
            options.robust_image_access |= entry.boolean()?;
        }
        "optimizationLevel" => {
            let is_quick = entry.number()? <= 1;
            options.optimization = if is_quick { Optimization::Quick } else { Optimization::Full };
        }
        _ => return override_size(name, entry, &mut options.workgroup_size),
    }
    Ok(true)
}

/// Drivers write "no limit" as 0 or as all ones.
fn limit(entry: &Entry<'_>) -> Result<Option<u32>> {
    Ok(entry.optional_number()?.filter(|&limit| limit != u32::MAX))
}

fn denormals(entry: &Entry<'_>) -> Result<Option<Denormals>> {
    match entry.value {
        "Auto" | "0" => Ok(None),
        "FlushToZero" | "1" => Ok(Some(Denormals::FlushToZero)),
        "Preserve" | "2" => Ok(Some(Denormals::Preserve)),
        _ => Err(entry.error("expected Auto, FlushToZero or Preserve")),
    }
}

fn override_size(name: &str, entry: &Entry<'_>, size: &mut Option<[u32; 3]>) -> Result<bool> {
    let axis = match name.strip_prefix("override").map(|name| name.trim_start_matches("Shader")) {
        Some("ThreadGroupSizeX") => 0,
        Some("ThreadGroupSizeY") => 1,
        Some("ThreadGroupSizeZ") => 2,
        _ => return Ok(false),
    };
    if let Some(length) = entry.optional_number()? {
        size.get_or_insert([1; 3])[axis] = length;
    }
    Ok(true)
}
