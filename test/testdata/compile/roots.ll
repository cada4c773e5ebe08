declare i64 @__ockl_get_local_id(i32)
declare float @__ocml_sqrt_f32(float)

define amdgpu_kernel void @roots(ptr addrspace(1) %x) {
  %i = call i64 @__ockl_get_local_id(i32 0)
  %at = getelementptr float, ptr addrspace(1) %x, i64 %i
  %square = load float, ptr addrspace(1) %at
  %root = call float @__ocml_sqrt_f32(float %square)
  store float %root, ptr addrspace(1) %at
  ret void
}
