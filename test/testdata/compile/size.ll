declare i64 @__ockl_get_local_size(i32)

define amdgpu_kernel void @size(ptr addrspace(1) %out) {
  %size = call i64 @__ockl_get_local_size(i32 0)
  store i64 %size, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
