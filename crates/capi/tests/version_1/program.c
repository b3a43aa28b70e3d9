// A program of API version 1, which must work for good: built with the llpc.h beside it, and with
// today's. It uses every struct of that version, in ways that a change of their size would break.

#define _DEFAULT_SOURCE
#include <assert.h>
#include <llpc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Room for a struct that is full of junk, and after which nothing can be read.
static void *at_end_of_page(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  return memset(pages + page - size, 0xa5, size);
}

static void count_entry(void *user, const uint8_t *key, const void *data, size_t size) {
  assert(key && data && size);
  ++*(int *)user;
}

// Reads SPIR-V from standard input, and writes its code to standard output.
int main(void) {
  static uint32_t spirv[1 << 12];
  size_t spirv_size = fread(spirv, 1, sizeof spirv, stdin);

  int entries = 0;
  LlpcCompilerInfo *target = at_end_of_page(sizeof *target);
  *target = (LlpcCompilerInfo){LLPC_TARGET_AMDGPU, "gfx1100", 32, false, {&entries, NULL, count_entry}};
  LlpcCompiler *compiler;
  assert(!llpc_compiler_create(target, &compiler));

  uint32_t width = 48;
  LlpcSpecializationEntry constant = {7, 0, sizeof width};
  LlpcSpecializationInfo constants = {1, &constant, sizeof width, &width};
  LlpcLayoutNode buffer = {LLPC_NODE_BUFFER, 0, 4, 2, 5, 0, NULL, 0, 0, NULL};
  LlpcLayoutNode root[] = {{LLPC_NODE_TABLE, 0, 1, 0, 0, 0, &buffer, 1, 0, NULL},
                           {LLPC_NODE_PUSH_CONSTANTS, 1, 2, 0, 0, 0, NULL, 0, 0, NULL}};
  LlpcPipelineInfo *info = at_end_of_page(sizeof *info);
  info->spirv = spirv;
  info->spirv_size = spirv_size;
  info->entry_point = "main";
  info->specialization = &constants;
  info->layout = root;
  info->layout_count = 2;
  info->subgroup_size = 0;
  info->robust_buffer_access = info->robust_image_access = info->assembly = true;
  info->quick = info->line_tables = false;

  LlpcError *(*compile)(const LlpcCompiler *, const LlpcPipelineInfo *, LlpcOutput **) = llpc_compile;
  LlpcOutput *output;
  assert(!compile(compiler, info, &output));
  LlpcOutput copy = *output;
  assert(entries == 1 && !copy.from_cache && copy.statistics.subgroup_size == 32);
  assert(copy.workgroup_size[0] == 48 && copy.push_constant_bytes == 8);
  assert(copy.resource_count == 1 && copy.resources[0].binding == 5);
  assert(copy.resources[0].block_bytes == 4 && strlen(copy.code) == copy.code_size);
  fputs(copy.code, stdout);
  llpc_output_destroy(output);

  info->spirv_size = 40;
  LlpcError *error = compile(compiler, info, &output);
  assert(!output && error->kind == LLPC_ERROR_INVALID_SHADER && strstr(error->message, "SPIR-V"));
  llpc_error_destroy(error);
  llpc_compiler_destroy(compiler);
  return 0;
}
