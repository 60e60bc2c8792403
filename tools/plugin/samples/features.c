// What a trip through the plugin could lose: one function for each kind of
// operand or state. It must print what SelectionDAG's build prints.

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

struct Record {
  uint64_t words[5];
  uint8_t bytes[7];
};

static struct Record records[4];
static _Thread_local int per_thread = 3;
static _Atomic uint32_t counter = 5;
static volatile uint16_t port = 0x8123;

OPAQUE double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += i % 2 ? va_arg(list, double) : va_arg(list, long) / 7;
  va_end(list);
  return sum;
}

OPAQUE uint32_t atomics(uint32_t x) {
  uint32_t expected = atomic_fetch_add(&counter, x * 8) + x * 8;
  atomic_compare_exchange_strong(&counter, &expected, x % 10);
  atomic_thread_fence(memory_order_seq_cst);
  return (uint8_t)atomic_load_explicit(&counter, memory_order_acquire) +
         (int8_t)port + per_thread++;
}

OPAQUE long assembly(long x, long y) {
  long sum = x * 4;
  __asm__ volatile("add %0, %0, %1" : "+r"(sum) : "r"(y / 3) : "memory");
  return sum;
}

OPAQUE uint64_t wide(uint64_t x, long double y) {
  unsigned __int128 big = ((unsigned __int128)x << 70) * 16 + 0x1234567;
  unsigned _BitInt(100) odd = (unsigned _BitInt(100))big >> 3;
  return (uint64_t)(big >> 64) ^ (uint64_t)(odd >> 60) ^ (uint64_t)(y * 2.5L);
}

OPAQUE uint64_t memory(const struct Record *from, int index) {
  struct Record local = *from;
  memset(local.bytes, index, sizeof local.bytes);
  records[2] = local;
  const uint8_t *p = (const uint8_t *)from;
  uint32_t joined = p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24;
  return records[2].words[3] + records[2].bytes[6] + joined;
}

OPAQUE int control(int x) {
  static void *const labels[] = {&&even, &&odd};
  switch (x % 7) {
  case 0:
    return x * 9;
  case 1:
    return x / 5;
  case 2:
    return puts("two");
  case 3:
    return x ^ 77;
  case 4:
    return -x;
  }
  goto *labels[x & 1];
even:
  return x >> 2;
odd:
  return x % 9;
}

#ifdef __aarch64__
#include <arm_neon.h>

OPAQUE int32_t vectors(const int32_t *p) {
  int32x4_t a = vld1q_s32(p), b = vld1q_s32(p + 4);
  int32x4_t mixed = vmlaq_n_s32(vzip1q_s32(a, b), vextq_s32(a, b, 1), 8);
  int64x2_t widened = vmull_s32(vget_low_s32(mixed), vget_high_s32(b));
  return vaddvq_s32(vshrq_n_s32(vrev64q_s32(mixed), 2)) + vaddvq_s64(widened);
}
#else
#include <riscv_vector.h>

OPAQUE int32_t vectors(const int32_t *p) {
  int32_t out[4];
  size_t n = __riscv_vsetvl_e32m1(4);
  vint32m1_t a = __riscv_vle32_v_i32m1(p, n);
  vint32m1_t b = __riscv_vle32_v_i32m1(p + 4, n);
  __riscv_vse32(out, __riscv_vadd(__riscv_vmul(a, p[1] * 4, n), b, n), n);
  return out[0] + out[3] * 8;
}
#endif

int main(int argc, char **argv) {
  int32_t lanes[8];
  for (int i = 0; i < 8; i++)
    lanes[i] = (i - 3) * 1001 * argc;
  struct Record record = {{0x0102030405 * argc, 2, 3, 4, 5}, {6}};
  printf("%g\n", variadic(4, -50L * argc, 0.5, 99L, 2.25));
  printf("%u\n", atomics(argc + 12));
  printf("%ld\n", assembly(argc, -100));
  printf("%lu\n", wide(argc + 0x123456789, argc + 0.75L));
  printf("%lu\n", memory(&record, argc + 8));
  for (int i = 0; i < 14; i++)
    printf("%d\n", control(i + argc * 98));
  printf("%d\n", vectors(lanes));
}
