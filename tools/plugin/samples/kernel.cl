// Address spaces, intrinsics, barriers and atomics on AMDGPU.

kernel void blend(global const float4 *in, global float4 *out, local uint *shared, global uint *total, uint width) {
  uint item = __builtin_amdgcn_workitem_id_x(), index = __builtin_amdgcn_workgroup_id_x() * 64 + item;
  shared[item] = index / 7 + (index % width) * 4;
  __builtin_amdgcn_s_barrier();
  float4 pixel = in[index] * 0.5f + (float)(shared[item ^ 1] & 255);
  pixel.x = __builtin_fminf(__builtin_fmaxf(pixel.x, 0.0f), 1.0f);
  pixel.y = 1.0f / __builtin_sqrtf(pixel.y);
  out[(ulong)index << 1] = item & 1 ? pixel.wzyx : -pixel;
  __atomic_fetch_add(total, (uint)pixel.z, __ATOMIC_RELAXED);
}
