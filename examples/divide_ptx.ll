; out[i] = a[i] / b[i], correctly rounded, with one thread for each i.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @divide(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a.at = getelementptr float, ptr addrspace(1) %a, i32 %i
  %b.at = getelementptr float, ptr addrspace(1) %b, i32 %i
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  %dividend = load float, ptr addrspace(1) %a.at
  %divisor = load float, ptr addrspace(1) %b.at
  %quotient = fdiv float %dividend, %divisor
  store float %quotient, ptr addrspace(1) %out.at
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
