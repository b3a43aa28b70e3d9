// The C API of llpc-rs, a compiler for Vulkan compute pipelines.
//
// - Every function may be called from any thread, and one compiler from many at once.
// - Inputs are only read during the call. A zeroed field is its default.
// - An LlpcCompiler, LlpcOutput or LlpcError belongs to the caller, until its destroy function.
//
// Generated from crates/capi/src by `LLPC_BLESS=1 cargo test -p llpc-capi`. Do not edit.

#ifndef LLPC_H
#define LLPC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The length of a cache key.
#define LLPC_CACHE_KEY_BYTES 32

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
// They run on the thread that called `llpc_compile`, so several may run at once. A key covers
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

// A compute pipeline to compile.
typedef struct LlpcPipelineInfo {
  // The SPIR-V module.
  const void *spirv;
  // Its size in bytes.
  size_t spirv_size;
  // The entry point's name, or `NULL` for the module's first.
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

// A compiled pipeline. What it points to lives as long as it does.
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
} LlpcOutput;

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

// Something that a compute shader does not read.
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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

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

// Compiles a compute pipeline, or finds it in the cache, into `*output`. Returns `NULL`, or an
// error. The module need not have been validated.
//
// # Safety
// Each pointer, also within `info`, is `NULL` or valid for its count.
struct LlpcError *llpc_compile(const struct LlpcCompiler *compiler,
                               const struct LlpcPipelineInfo *info,
                               struct LlpcOutput **output);

// Frees an error. `NULL` is allowed.
//
// # Safety
// The error came from this library, and is not used again.
void llpc_error_destroy(struct LlpcError *error);

// Frees an output. `NULL` is allowed.
//
// # Safety
// The output came from this library, and is not used again.
void llpc_output_destroy(struct LlpcOutput *output);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LLPC_H */
