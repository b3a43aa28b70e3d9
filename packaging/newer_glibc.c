/* What LLVM, the C++ library and our own code take from a glibc that is newer than 2.28.
 * The link fails, and names the symbol, if one is missing here. */

#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

/* 2.30 */
pid_t gettid(void) { return syscall(SYS_gettid); }

/* 2.32. Zero is always safe: reference counts are then atomic. */
char __libc_single_threaded = 0;

/* 2.33. LLVM asks only to report its memory, none of which is on glibc's heap. */
struct mallinfo2 {
  size_t counts[10];
};
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }

/* 2.36 */
uint32_t arc4random(void) {
  uint32_t number;
  if (getentropy(&number, sizeof number) != 0)
    abort();
  return number;
}
