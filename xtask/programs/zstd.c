/* Compresses and restores a sample at levels that use every strategy. */
#include <stdio.h>
#include <string.h>
#include "sample.h"
#include "zstd.h"

enum { SIZE = 200000 };
static unsigned char plain[SIZE], packed[2 * SIZE], restored[SIZE];

int main(void) {
  fill_sample(plain, SIZE);
  for (int level = 1; level <= 17; level += 2) {
    size_t size = ZSTD_compress(packed, sizeof packed, plain, SIZE, level);
    if (ZSTD_isError(size) || ZSTD_decompress(restored, SIZE, packed, size) != SIZE) return 1;
    if (memcmp(plain, restored, SIZE)) return 2;
    printf("%d %zu %llx\n", level, size, checksum(packed, size));
  }
}
