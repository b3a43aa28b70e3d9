//! The options that we do not act on, sorted by what LLPC does with them.

use super::Result;
use super::syntax::Entry;

/// What these turn on is always done.
const ALWAYS_ON: &str = "scalarBlockLayout disableTruncCoordForGather pageMigrationEnabled \
    workaroundStorageImageFormats forceNonUniformResourceIndexStageMask extendedRobustness";

/// These concern other stages, ray tracing or LLPC's caches, or LLPC itself does not read them.
const IRRELEVANT: &str = "clientHash clientMetadata unlinked enableRelocatableShaderElf \
    updateDescInElf enablePerformanceData disableReadFirstLaneWorkaround \
    overrideForceThreadIdSwizzling optimizeTessFactor cacheScopePolicyControl internalRtShaders \
    enableRayQuery rtState buildResourcesDataForShaderModule patchControlPoints switchWinding \
    polygonMode cullMode frontFace depthBiasEnable shaderTraceMask enableEarlyCompile";

/// Like [`TUNING`], but only for graphics.
const GRAPHICS_TUNING: &str = "allowReZ forceLateZ waveBreakSize adjustDepthImportVrs nggState \
    disableGlPositionOpt enableRobustUnboundVertex enableImplicitInvariantExports \
    disablePerCompFetch optimizePointSizeWrite disableVertexReuse enableColorExportShader \
    dualSourceBlendDynamic";

/// Like [`UNIMPLEMENTED`], but only for graphics.
const GRAPHICS_UNIMPLEMENTED: &str = "viewIndexFromDeviceIndex enableInterpModePatch \
    enablePrimGeneratedQuery disableSampleMask vertex64BitsAttribSingleLoc enableFragColor \
    disableBaseVertex enablePolygonStipple enableLineSmooth emulateWideLineStipple \
    enablePointSmooth enableRemapLocation enableUberFetchShader dynamicSampleInfo dynamicTopology";

/// Under these a valid shader computes the same, only at another speed.
const TUNING: &str = "maxThreadGroupsPerComputeUnit forceLoopUnrollCount useSiScheduler \
    disableCodeSinking favorLatencyHiding enableLoadScalarizer disableLicm unrollThreshold \
    scalarThreshold disableLoopUnroll disableLicmThreshold unrollHintThreshold \
    dontUnrollHintThreshold ldsSpillLimitDwords scalarizeWaterfallLoads nsaThreshold \
    aggressiveInvariantLoads workgroupRoundRobin cachePolicyLlc resourceCount \
    temporalHintShaderControl temporalHintControl scheduleStrategy expertSchedulingMode \
    promoteAllocaRegLimit promoteAllocaRegRatio includeDisassembly disableImageResourceCheck \
    reconfigWorkgroupLayout forceCsThreadIdSwizzling threadGroupSwizzleMode \
    padBufferSizeToNextDword";

/// These change results or the interface to the driver.
const UNIMPLEMENTED: &str = "deviceIndex trapPresent debugMode noContractOpDot disableFMA \
    fastMathFlags disableFastMathFlags backwardPropagateNoContract constantBufferBindingOffset \
    imageSampleDrefReturnsRgba forceUnderflowPrevention enableScratchAccessBoundsChecks \
    resourceLayoutScheme reverseThreadGroup shaderLibrary compileTimeConstants \
    uniformConstantMaps replaceSetWithResourceType enableCombinedTexture bindlessTextureMode \
    bindlessImageMode enableDepthCompareParam enableDepthCompareFailValue";

/// Gives whether the option is known. The names of tuning options in use go to `ignored`.
pub fn review<'a>(
    option: &Entry<'a>,
    is_graphics: bool,
    ignored: &mut Vec<&'a str>,
) -> Result<bool> {
    // A group of keys goes by its first part. Older files have no `glState` group.
    let key = option.key.strip_prefix("glState.").unwrap_or(option.key);
    let name = key.split(['.', '[']).next().unwrap_or(key);
    let is_in = |names: &str| names.split(' ').any(|known| known == name);
    let is_on = !(option.boolean() == Ok(false)
        || ["", "Auto", "Default", "None", "Compact"].contains(&option.value));
    // This one value is for programs that write to what they declare as read-only.
    let distrusts_shader =
        name == "aggressiveInvariantLoads" && matches!(option.value, "ClearInvariants" | "3");
    let applies = |all, graphics| is_on && (is_in(all) || is_graphics && is_in(graphics));
    if applies(UNIMPLEMENTED, GRAPHICS_UNIMPLEMENTED) || distrusts_shader {
        return Err(option.error(format!("`{name}` would change the code, and is not implemented")));
    }
    if applies(TUNING, GRAPHICS_TUNING) && !ignored.contains(&name) {
        ignored.push(name);
    }
    Ok([ALWAYS_ON, IRRELEVANT, TUNING, UNIMPLEMENTED, GRAPHICS_TUNING, GRAPHICS_UNIMPLEMENTED]
        .into_iter()
        .any(is_in))
}
