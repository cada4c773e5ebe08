; C = A B, where A is 32 by 2 and B is 2 by 32, in one wave. The kernel asks for accumulation registers.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float, float, <16 x float>, i32, i32, i32)

define amdgpu_kernel void @product(ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr float, ptr addrspace(1) %as, i32 %lane
  %b.at = getelementptr float, ptr addrspace(1) %bs, i32 %lane
  %c.at = getelementptr <16 x float>, ptr addrspace(1) %cs, i32 %lane
  %a = load float, ptr addrspace(1) %a.at
  %b = load float, ptr addrspace(1) %b.at
  %c = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float %a, float %b, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <16 x float> %c, ptr addrspace(1) %c.at
  ret void
}

attributes #0 = { "amdgpu-agpr-alloc"="16,256" }
