// The C API of llpc-rs, a compiler for Vulkan pipelines.
//
// - Every function may be called from any thread, and one compiler from many at once.
// - Inputs are only read during the call. A zeroed field is its default.
// - What a function creates belongs to the caller, until its destroy function.
// - Later versions add fields to LlpcOutput, and to the structs that start with `struct_size`.
//   Set that to the struct's `sizeof`, and zero what you do not set. No other struct changes.
//
// Generated from crates/capi/src by `LLPC_BLESS=1 cargo test -p llpc-capi`. Do not edit.

#ifndef LLPC_H
#define LLPC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The length of a cache key.
#define LLPC_CACHE_KEY_BYTES 32

// Counts up with each release that adds to this header. That of llpc-rs 0.1.0 counts as 1.
#define LLPC_API_VERSION 2

// A switch that ends the compilations which were given it. It cannot be turned back.
typedef struct LlpcCanceller LlpcCanceller;

// A compiler for one target. It does not change once created.
typedef struct LlpcCompiler LlpcCompiler;

// Whose fault an error is.
typedef uint32_t LlpcErrorKind;

// Why a call failed.
typedef struct LlpcError {
  // One of `LLPC_ERROR_*`.
  LlpcErrorKind kind;
  // What is wrong and where, in UTF-8. It lives as long as the error.
  const char *message;
} LlpcError;

// The kind of machine to compile for.
typedef uint32_t LlpcTarget;

// Callbacks that keep compiled pipelines. Either may be `NULL`.
//
// They run on the thread that compiles, so several may run at once. A key covers
// the pipeline, the target and the build of the compiler. An entry that comes back damaged or
// under another key is a miss.
typedef struct LlpcCache {
  // Passed to the callbacks.
  void *user;
  // Returns the size of the entry for `key`, or 0 if there is none. Copies the entry to `data`
  // if `capacity` is enough. It is first called with a capacity of 0, to learn the size.
  size_t (*load)(void *user, const uint8_t *key, void *data, size_t capacity);
  // Offers an entry to keep. `data` is valid only during the call.
  void (*store)(void *user, const uint8_t *key, const void *data, size_t size);
} LlpcCache;

// What a compiler compiles for.
typedef struct LlpcCompilerInfo {
  // One of `LLPC_TARGET_*`.
  LlpcTarget target;
  // The GPU, such as "gfx1100" or "sm_90". For a CPU, a level such as "avx2", or `NULL`
  // for this machine's best. Unused for SPIR-V.
  const char *processor;
  // AMD only: 32 or 64, or 0 to let the compiler choose.
  uint32_t wave_size;
  // AMD only: lets a workgroup span both compute units of a workgroup processor.
  bool wgp_mode;
  // Where compiled pipelines are kept. `user` must stay valid as long as the compiler.
  struct LlpcCache cache;
} LlpcCompilerInfo;

// What the code costs. A figure that the target does not know is 0.
typedef struct LlpcStatistics {
  // Bytes of machine code, or of PTX or SPIR-V.
  uint32_t code_bytes;
  // Invocations that run in step: the wave, warp or vector width.
  uint32_t subgroup_size;
  // Bytes of workgroup memory (LDS) for each workgroup.
  uint32_t workgroup_bytes;
  // Bytes of private memory (scratch) for each invocation.
  uint32_t private_bytes;
  // Scalar registers.
  uint32_t scalar_registers;
  // Vector registers.
  uint32_t vector_registers;
  // Waves that fit one SIMD unit at once.
  uint32_t occupancy;
} LlpcStatistics;

// A descriptor variable that the entry point uses.
typedef struct LlpcResource {
  // The descriptor set.
  uint32_t set;
  // The binding within the set.
  uint32_t binding;
  // A `VkDescriptorType`.
  uint32_t descriptor_type;
  // The number of descriptors, or 0 for a runtime array.
  uint32_t count;
  // The size of a buffer's block in bytes, with a runtime array counted as empty.
  uint32_t block_bytes;
} LlpcResource;

// A scalar or vector that a vertex or fragment shader takes or gives at a location.
typedef struct LlpcVarying {
  // Its first location.
  uint32_t location;
  // Its first component there.
  uint32_t component;
  // How many numbers it has.
  uint32_t components;
  // Their width.
  uint32_t bits;
  // Whether they are floats.
  bool is_float;
  // Whether they are signed integers.
  bool is_signed;
} LlpcVarying;

// One step of the compiler that ran.
typedef struct LlpcPass {
  // Its name.
  const char *name;
  // The time that it took.
  uint64_t nanoseconds;
  // The IR that it left, if `print_after` names it, or else `NULL`.
  const char *ir;
} LlpcPass;

// A compiled pipeline, or one stage of it. What it points to lives as long as it does.
//
// A graphics pipeline has only `from_cache`, its stages and, for AMD, the code of both. Each stage
// has the rest, and for SPIR-V its own code.
typedef struct LlpcOutput {
  // The code. A NUL follows it, so that text is a C string.
  const void *code;
  // Its size in bytes, without that NUL.
  size_t code_size;
  // What the code costs.
  struct LlpcStatistics statistics;
  // Invocations in a workgroup along x, y and z.
  uint32_t workgroup_size[3];
  // The size of the push constant block in bytes.
  uint32_t push_constant_bytes;
  // The resources, in the order in which NVIDIA and CPU code takes them.
  const struct LlpcResource *resources;
  // The number of resources.
  size_t resource_count;
  // Whether it came from the cache.
  bool from_cache;
  // The inputs of a graphics stage. This and what follows came with API version 2.
  const struct LlpcVarying *inputs;
  // Their number.
  size_t input_count;
  // Its outputs.
  const struct LlpcVarying *outputs;
  // Their number.
  size_t output_count;
  // The vertex stage of a graphics pipeline, or `NULL`. It is freed with the pipeline.
  const struct LlpcOutput *vertex;
  // The fragment stage, likewise.
  const struct LlpcOutput *fragment;
  // Notes on code that will run slowly, for the shader's author.
  const char *const *remarks;
  // Their number.
  size_t remark_count;
  // The passes in the order that they ran. An output from the cache has none.
  const struct LlpcPass *passes;
  // Their number.
  size_t pass_count;
} LlpcOutput;

// Where one constant lies in the data. Laid out as `VkSpecializationMapEntry`.
typedef struct LlpcSpecializationEntry {
  // The constant's `SpecId`.
  uint32_t constant_id;
  // Its offset in bytes.
  uint32_t offset;
  // Its size in bytes: 1, 2, 4 or 8.
  size_t size;
} LlpcSpecializationEntry;

// Values for specialization constants. Laid out as `VkSpecializationInfo`.
typedef struct LlpcSpecializationInfo {
  // The number of entries.
  uint32_t entry_count;
  // The entries.
  const struct LlpcSpecializationEntry *entries;
  // The size of the data in bytes.
  size_t data_size;
  // The values.
  const void *data;
} LlpcSpecializationInfo;

// What a layout node holds.
typedef uint32_t LlpcNodeType;

// A run of dwords in the root user data or in a descriptor table.
typedef struct LlpcLayoutNode {
  // One of `LLPC_NODE_*`.
  LlpcNodeType kind;
  // The first dword, within the root or the table.
  uint32_t offset;
  // The length in dwords.
  uint32_t size;
  // The descriptor set, for a node of descriptors.
  uint32_t set;
  // The binding within that set.
  uint32_t binding;
  // Dwords from one array element to the next, or 0 for the descriptor's own size.
  uint32_t stride;
  // The nodes of a table.
  const struct LlpcLayoutNode *children;
  // The number of those nodes.
  uint32_t child_count;
  // The number of immutable samplers: 0, or one for each array element.
  uint32_t immutable_sampler_count;
  // Sampler descriptors to compile in, 4 dwords each.
  const uint32_t *immutable_samplers;
} LlpcLayoutNode;

// One shader of a pipeline.
typedef struct LlpcPipelineInfo {
  // The SPIR-V module.
  const void *spirv;
  // Its size in bytes.
  size_t spirv_size;
  // The entry point's name, or `NULL` for the module's first of the stage.
  const char *entry_point;
  // Values for specialization constants, or `NULL`.
  const struct LlpcSpecializationInfo *specialization;
  // AMD only: the nodes of the root user data, or `NULL` to lay resources out automatically.
  const struct LlpcLayoutNode *layout;
  // The number of those nodes.
  uint32_t layout_count;
  // The subgroup size that the shader must see, or 0 for the target's default.
  uint32_t subgroup_size;
  // Out-of-range buffer reads give zero, and writes are dropped.
  bool robust_buffer_access;
  // Changes nothing: images and texel buffers are always robust.
  bool robust_image_access;
  // Spends as little time as possible on making the code fast.
  bool quick;
  // Carries the module's source lines into the code.
  bool line_tables;
  // Gives assembly text in place of what the device loads.
  bool assembly;
} LlpcPipelineInfo;

// The form of the code.
typedef uint32_t LlpcForm;

// The runtime that loads AMD code.
typedef uint32_t LlpcAmdAbi;

// What happens to floats too small for their usual form, where the shader does not say.
typedef uint32_t LlpcDenormals;

// The invocations for which a memory barrier orders accesses.
typedef uint32_t LlpcScope;

// How to compile a shader, beyond what its `LlpcPipelineInfo` says.
typedef struct LlpcOptions {
  // `sizeof(LlpcOptions)`.
  size_t struct_size;
  // One of `LLPC_FORM_*`.
  LlpcForm form;
  // Replaces the workgroup size of a compute shader, unless all are 0. A lone 0 counts as 1.
  uint32_t workgroup_size[3];
  // AMD only: one of `LLPC_AMD_ABI_*`.
  LlpcAmdAbi amd_abi;
  // AMD only: 32 or 64 in place of the compiler's `wave_size`.
  uint32_t wave_size;
  // AMD only: the most vector registers to use, or 0 for no limit.
  uint32_t vgpr_limit;
  // AMD only: the most scalar registers to use, or 0 for no limit.
  uint32_t sgpr_limit;
  // AMD only: the most waves to plan for on one SIMD unit, or 0 for no limit.
  uint32_t waves_per_eu;
  // AMD only: one of `LLPC_DENORMALS_*`, for 32-bit floats.
  LlpcDenormals f32_denormals;
  // AMD only: one of `LLPC_SCOPE_*`. Memory barriers of a narrower scope are widened to it.
  LlpcScope least_barrier_scope;
  // AMD only: with `has_shadow_table`, the high 32 bits of the address of those tables.
  uint32_t shadow_table;
  // AMD only: the driver keeps the FMASK of multisampled images in shadow descriptor tables.
  bool has_shadow_table;
  // AMD only: fuses no addition that depends on a `NoContraction` result.
  bool propagate_no_contraction;
  // AMD only: adds the LLVM IR to the ELF.
  bool include_llvm_ir;
  // A promise that no resource which the shader writes overlaps another.
  bool disjoint_resources;
  // Checks the IR after each pass.
  bool verify_ir;
  // The passes whose IR goes into the output, with commas between them, or "all", or `NULL`.
  // Such a request does not use the cache.
  const char *print_after;
} LlpcOptions;

// What a draw's vertices form.
typedef uint32_t LlpcTopology;

// One vertex buffer.
typedef struct LlpcVertexBinding {
  // Its number.
  uint32_t binding;
  // The bytes from one element to the next.
  uint32_t stride;
  // Whether its elements belong to instances instead of vertices.
  bool per_instance;
  // Then, how many instances share one. As in Vulkan, 0 is all of them.
  uint32_t divisor;
} LlpcVertexBinding;

// One location of the vertex input. Laid out as `VkVertexInputAttributeDescription`.
typedef struct LlpcVertexAttribute {
  // The location.
  uint32_t location;
  // The buffer's number.
  uint32_t binding;
  // A `VkFormat`.
  uint32_t format;
  // Its first byte in an element.
  uint32_t offset;
} LlpcVertexAttribute;

// One colour attachment.
typedef struct LlpcColorTarget {
  // A `VkFormat`, or 0 where there is no attachment.
  uint32_t format;
  // A bit for each channel that is written, from red up.
  uint8_t write_mask;
  // Whether blending is on.
  bool blend;
  // Whether the colour channels are blended by the shader's alpha.
  bool blend_reads_alpha;
} LlpcColorTarget;

// What stands around the shaders of a graphics pipeline. SPIR-V output depends on none of it.
typedef struct LlpcGraphicsState {
  // `sizeof(LlpcGraphicsState)`.
  size_t struct_size;
  // One of `LLPC_TOPOLOGY_*`.
  LlpcTopology topology;
  // The samples of each pixel, or 0 for one.
  uint32_t samples;
  // With `sample_shading`, how many of them the fragment shader runs for, or 0 for all.
  uint32_t shaded_samples;
  // Which of the driver's tables holds their positions.
  uint32_t sample_pattern;
  // The fragment shader runs for each sample, even if it does not ask to.
  bool sample_shading;
  // Flat inputs come from a primitive's last vertex.
  bool provoking_last;
  // The alpha of location 0 masks samples.
  bool alpha_to_coverage;
  // Blending reads the output with index 1.
  bool dual_source_blend;
  // A draw goes to several views.
  bool multiview;
  // The buffers' strides are given only when drawing.
  bool dynamic_vertex_stride;
  // Primitives are not clipped to the range of depths.
  bool no_depth_clip;
  // Primitives are dropped before they are rasterised.
  bool rasterizer_discard;
  // A bit for each fixed clip plane that is on.
  uint8_t user_clip_planes;
  // A lone shader keeps all that its unknown partner may need. Otherwise a missing fragment
  // shader is an empty one.
  bool unlinked;
  // The vertex buffers.
  const struct LlpcVertexBinding *bindings;
  // Their number.
  size_t binding_count;
  // The vertex shader's inputs, or `NULL` to give each location a buffer of its own.
  const struct LlpcVertexAttribute *attributes;
  // Their number.
  size_t attribute_count;
  // The colour attachments by location, or `NULL` to guess them from the shader's outputs.
  const struct LlpcColorTarget *color_targets;
  // Their number.
  size_t color_target_count;
} LlpcGraphicsState;

// A pipeline to compile: a compute shader, or else a vertex shader, a fragment shader or both.
typedef struct LlpcRequest {
  // `sizeof(LlpcRequest)`.
  size_t struct_size;
  // The compute shader, or `NULL`.
  const struct LlpcPipelineInfo *compute;
  // The vertex shader, or `NULL`.
  const struct LlpcPipelineInfo *vertex;
  // The fragment shader, or `NULL`. It shares the vertex shader's form of code and layout, so
  // one of them may leave the layout out.
  const struct LlpcPipelineInfo *fragment;
  // How to compile them, or `NULL` for the defaults.
  const struct LlpcOptions *options;
  // Replaces `options` for the fragment shader, unless `NULL`.
  const struct LlpcOptions *fragment_options;
  // What stands around the vertex and fragment shaders, or `NULL` for the defaults.
  const struct LlpcGraphicsState *graphics;
  // Lets another thread end the compilation, or `NULL`.
  const struct LlpcCanceller *canceller;
  // After so many milliseconds the call ends with `LLPC_ERROR_TIMED_OUT`. 0 is no limit.
  uint64_t time_limit_ms;
  // A folder that gets the pipeline as a `.pipe` file for `amdllpc-rs`, or `NULL`.
  const char *dump_folder;
} LlpcRequest;

// An AMD GPU. The code is a PAL ELF.
#define LLPC_TARGET_AMDGPU 0

// An NVIDIA GPU. The code is PTX.
#define LLPC_TARGET_NVPTX 1

// An x86-64 CPU. The code is an ELF object.
#define LLPC_TARGET_CPU 2

// Any Vulkan device. The code is SPIR-V.
#define LLPC_TARGET_SPIRV 3

// The module breaks a rule of SPIR-V or Vulkan.
#define LLPC_ERROR_INVALID_SHADER 1

// An argument is wrong, or does not fit the module.
#define LLPC_ERROR_INVALID_ARGUMENT 2

// The module uses something that the compiler or the target lacks.
#define LLPC_ERROR_UNSUPPORTED 3

// The module is past a documented limit.
#define LLPC_ERROR_LIMIT 4

// The operating system refused a request.
#define LLPC_ERROR_SYSTEM 5

// The compiler went wrong.
#define LLPC_ERROR_INTERNAL 6

// The request's canceller has cancelled.
#define LLPC_ERROR_CANCELLED 7

// The request's time limit has passed.
#define LLPC_ERROR_TIMED_OUT 8

// Separate triangles.
#define LLPC_TOPOLOGY_TRIANGLE_LIST 0

// A strip of triangles.
#define LLPC_TOPOLOGY_TRIANGLE_STRIP 1

// A fan of triangles.
#define LLPC_TOPOLOGY_TRIANGLE_FAN 2

// Separate lines.
#define LLPC_TOPOLOGY_LINE_LIST 3

// A strip of lines.
#define LLPC_TOPOLOGY_LINE_STRIP 4

// Points.
#define LLPC_TOPOLOGY_POINT_LIST 5

// Something that no shader reads.
#define LLPC_NODE_RESERVED 0

// The low 32 bits of the address of a table of `children`. Only in the root.
#define LLPC_NODE_TABLE 1

// The push constants themselves.
#define LLPC_NODE_PUSH_CONSTANTS 2

// Buffer descriptors of 4 dwords.
#define LLPC_NODE_BUFFER 3

// Bare 64-bit buffer addresses.
#define LLPC_NODE_COMPACT_BUFFER 4

// A buffer's data itself.
#define LLPC_NODE_INLINE_BUFFER 5

// Image descriptors of 8 dwords.
#define LLPC_NODE_IMAGE 6

// Texel buffer descriptors of 4 dwords.
#define LLPC_NODE_TEXEL_BUFFER 7

// Sampler descriptors of 4 dwords.
#define LLPC_NODE_SAMPLER 8

// Pairs of an image and a sampler descriptor.
#define LLPC_NODE_COMBINED_IMAGE_SAMPLER 9

// Whichever descriptors the shader declares.
#define LLPC_NODE_MUTABLE 10

// What the device loads, unless the shader's `assembly` is set.
#define LLPC_FORM_DEFAULT 0

// Assembly text.
#define LLPC_FORM_ASSEMBLY 1

// LLVM IR as text, as the code generator would get it.
#define LLPC_FORM_LLVM_IR 2

// The same as bitcode.
#define LLPC_FORM_LLVM_BITCODE 3

// AMD's Vulkan driver. The code is a PAL ELF.
#define LLPC_AMD_ABI_PAL 0

// ROCm. The code is an HSA code object, for compute shaders only.
#define LLPC_AMD_ABI_HSA 1

// As the target chooses. AMD flushes those of 32 bits.
#define LLPC_DENORMALS_DEFAULT 0

// They become zero.
#define LLPC_DENORMALS_FLUSH 1

// They keep their value.
#define LLPC_DENORMALS_PRESERVE 2

// Those of a subgroup.
#define LLPC_SCOPE_SUBGROUP 0

// Those of a workgroup.
#define LLPC_SCOPE_WORKGROUP 1

// All on the device.
#define LLPC_SCOPE_DEVICE 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Creates a canceller that has not cancelled yet.
struct LlpcCanceller *llpc_canceller_create(void);

// Ends each compilation that has this canceller, now or later, with `LLPC_ERROR_CANCELLED`.
// It does not wait, so a signal handler may call it. `NULL` is allowed.
//
// # Safety
// The canceller came from this library.
void llpc_cancel(const struct LlpcCanceller *canceller);

// Frees a canceller. `NULL` is allowed.
//
// # Safety
// The canceller came from this library, and no other call uses it, now or later.
void llpc_canceller_destroy(struct LlpcCanceller *canceller);

// Creates a compiler in `*compiler`. Returns `NULL`, or an error.
//
// # Safety
// Each pointer, also within `info`, is `NULL` or valid.
struct LlpcError *llpc_compiler_create(const struct LlpcCompilerInfo *info,
                                       struct LlpcCompiler **compiler);

// Frees a compiler. Its outputs and errors stay valid. `NULL` is allowed.
//
// # Safety
// The compiler came from this library, and no other call uses it, now or later.
void llpc_compiler_destroy(struct LlpcCompiler *compiler);

// Frees an error. `NULL` is allowed.
//
// # Safety
// The error came from this library, and is not used again.
void llpc_error_destroy(struct LlpcError *error);

// Whether some target implements a SPIR-V capability, such as "Int64", or an extension, such as
// "SPV_KHR_8bit_storage".
//
// # Safety
// `name` is `NULL` or a C string.
bool llpc_supports(const char *name);

// The `LLPC_API_VERSION` of the library that is loaded. If that is lower than the program's, its
// outputs lack the newer fields.
uint32_t llpc_api_version(void);

// The release of the library that is loaded, such as "0.2.0". The text is never freed.
const char *llpc_version(void);

// All that is known of a compute shader or a stage, as a JSON object that lives as long as the
// output. It has `reflection`, `statistics` and `remarks` as `amdllpc-rs -json` gives them, and for
// PTX and HSA code `launch`. A whole graphics pipeline, or `NULL`, gives `NULL`.
//
// # Safety
// The output came from this library.
const char *llpc_output_json(const struct LlpcOutput *output);

// Frees an output with its stages. `NULL` is allowed.
//
// # Safety
// The output came from this library, is not a stage of another, and is not used again.
void llpc_output_destroy(struct LlpcOutput *output);

// Compiles a pipeline, or finds it in the cache, into `*output`. Returns `NULL`, or an error.
// The modules need not have been validated.
//
// # Safety
// Each pointer, also within `request`, is `NULL` or valid for its count.
struct LlpcError *llpc_compile_request(const struct LlpcCompiler *compiler,
                                       const struct LlpcRequest *request,
                                       struct LlpcOutput **output);

// Short for a request that has only a compute shader.
//
// # Safety
// Each pointer, also within `info`, is `NULL` or valid for its count.
struct LlpcError *llpc_compile(const struct LlpcCompiler *compiler,
                               const struct LlpcPipelineInfo *info,
                               struct LlpcOutput **output);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LLPC_H */
