target triple = "amdgcn-amd-amdhsa"

define float @nan_is_zero(float %a) {
  %doubled = fmul float %a, 2.0
  %low = call float @llvm.maxnum.f32(float %doubled, float 0.0)
  %both = call float @llvm.minnum.f32(float %low, float 1.0)
  ret float %both
}

define float @nan_stays(float %a) "amdgpu-dx10-clamp"="false" {
  %doubled = fmul float %a, 2.0
  %low = call float @llvm.maxnum.f32(float %doubled, float 0.0)
  %both = call float @llvm.minnum.f32(float %low, float 1.0)
  ret float %both
}
