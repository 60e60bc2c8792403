/* Compresses and restores a sample with the fast coder, and at every level of the thorough one. */
#include <stdio.h>
#include <string.h>
#include "lz4.h"
#include "lz4hc.h"
#include "sample.h"

enum { SIZE = 200000 };
static char plain[SIZE], packed[2 * SIZE], restored[SIZE];

int main(void) {
  fill_sample((unsigned char *)plain, SIZE);
  for (int level = 0; level <= 10; level++) {
    int size = level ? LZ4_compress_HC(plain, packed, SIZE, sizeof packed, level) : LZ4_compress_default(plain, packed, SIZE, sizeof packed);
    if (LZ4_decompress_safe(packed, restored, size, SIZE) != SIZE || memcmp(plain, restored, SIZE)) return 1;
    printf("%d %d %llx\n", level, size, checksum((unsigned char *)packed, size));
  }
}
