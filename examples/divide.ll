; out[i] = a[i] / b[i], correctly rounded, with one work-item for each i.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @divide(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr float, ptr addrspace(1) %a, i32 %i
  %b.at = getelementptr float, ptr addrspace(1) %b, i32 %i
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  %dividend = load float, ptr addrspace(1) %a.at
  %divisor = load float, ptr addrspace(1) %b.at
  %quotient = fdiv float %dividend, %divisor
  store float %quotient, ptr addrspace(1) %out.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
