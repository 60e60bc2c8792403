/* Compresses and restores a sample at three block sizes. */
#include <stdio.h>
#include <string.h>
#include "bzlib.h"
#include "sample.h"

enum { SIZE = 300000 };
static unsigned char plain[SIZE], packed[2 * SIZE], restored[SIZE];

int main(void) {
  fill_sample(plain, SIZE);
  for (int blocks = 1; blocks <= 3; blocks++) {
    unsigned packed_size = sizeof packed, restored_size = SIZE;
    if (BZ2_bzBuffToBuffCompress((char *)packed, &packed_size, (char *)plain, SIZE, blocks, 0, 30)) return 1;
    if (BZ2_bzBuffToBuffDecompress((char *)restored, &restored_size, (char *)packed, packed_size, blocks & 1, 0)) return 2;
    if (memcmp(plain, restored, SIZE)) return 3;
    printf("%d %u %llx\n", blocks, packed_size, checksum(packed, packed_size));
  }
}
