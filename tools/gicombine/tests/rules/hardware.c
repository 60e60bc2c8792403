// Calls the functions under test. Each request is a function's number and the memory that it works on.
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

extern void (*const functions[])(void);

int main(void) {
  void *memory = mmap((void *)BASE, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  uint32_t number;
  while (fread(&number, sizeof number, 1, stdin) == 1 && fread(memory, SIZE, 1, stdin) == 1) {
    functions[number]();
    fwrite(memory, SIZE, 1, stdout);
  }
  return memory == MAP_FAILED;
}
