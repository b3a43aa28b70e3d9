// Compiles shaders/example.comp for an AMD GPU as a driver would: with its own resource layout,
// and with a cache that serves the second request.
//
//     cc compile.c $(pkg-config --cflags --libs llpc) -o compile
//     ./compile example.spv example.elf

#include <llpc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A cache of one entry. A driver that compiles on several threads needs a lock here.
typedef struct {
  uint8_t key[LLPC_CACHE_KEY_BYTES];
  void *data;
  size_t size;
} Cache;

static size_t cache_load(void *user, const uint8_t *key, void *data, size_t capacity) {
  const Cache *cache = user;
  if (!cache->data || memcmp(cache->key, key, sizeof cache->key) != 0)
    return 0;
  if (capacity >= cache->size)
    memcpy(data, cache->data, cache->size);
  return cache->size;
}

static void cache_store(void *user, const uint8_t *key, const void *data, size_t size) {
  Cache *cache = user;
  free(cache->data);
  cache->data = malloc(size);
  if (!cache->data)
    return;
  memcpy(cache->key, key, sizeof cache->key);
  memcpy(cache->data, data, size);
  cache->size = size;
}

static void require(bool condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

static void check(LlpcError *error) {
  if (error) {
    fprintf(stderr, "%s\n", error->message);
    llpc_error_destroy(error);
    exit(1);
  }
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: compile INPUT.spv OUTPUT.elf");
  static uint32_t spirv[1 << 16];
  FILE *input = fopen(argv[1], "rb");
  require(input, "cannot open the input");
  size_t spirv_size = fread(spirv, 1, sizeof spirv, input);
  require(feof(input), "cannot read all of the input");
  fclose(input);

  Cache cache = {0};
  LlpcCompilerInfo compiler_info = {
      .target = LLPC_TARGET_AMDGPU,
      .processor = "gfx1100",
      .cache = {.user = &cache, .load = cache_load, .store = cache_store},
  };
  LlpcCompiler *compiler;
  check(llpc_compiler_create(&compiler_info, &compiler));

  // Root dword 0 points to a table, which holds the descriptor of set 0, binding 0.
  LlpcLayoutNode buffer = {.kind = LLPC_NODE_BUFFER, .size = 4, .set = 0, .binding = 0};
  LlpcLayoutNode root = {.kind = LLPC_NODE_TABLE, .size = 1, .children = &buffer, .child_count = 1};
  LlpcPipelineInfo pipeline = {
      .spirv = spirv,
      .spirv_size = spirv_size,
      .entry_point = "main",
      .layout = &root,
      .layout_count = 1,
  };
  LlpcOutput *first, *second;
  check(llpc_compile(compiler, &pipeline, &first));
  check(llpc_compile(compiler, &pipeline, &second));
  require(!first->from_cache && second->from_cache, "the cache did not serve the second request");

  printf("%u bytes of code, %u VGPRs, %u SGPRs, wave%u\n", second->statistics.code_bytes,
         second->statistics.vector_registers, second->statistics.scalar_registers,
         second->statistics.subgroup_size);
  FILE *output = fopen(argv[2], "wb");
  require(output, "cannot open the output");
  bool written = fwrite(second->code, second->code_size, 1, output) == 1;
  require(fclose(output) == 0 && written, "cannot write the output");

  llpc_output_destroy(first);
  llpc_output_destroy(second);
  llpc_compiler_destroy(compiler);
  free(cache.data);
  return 0;
}
