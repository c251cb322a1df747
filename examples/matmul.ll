; c = a * b for square matrices of n by n floats, with one work-item for each element, in workgroups of 64 by 1.
define amdgpu_kernel void @matmul(ptr addrspace(1) %c, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = call i32 @llvm.amdgcn.workgroup.id.y()
  %first = shl i32 %group, 6
  %column = add i32 %first, %lane
  %start = mul i32 %row, %n
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %in.a = add i32 %start, %k
  %at.a = getelementptr float, ptr addrspace(1) %a, i32 %in.a
  %x = load float, ptr addrspace(1) %at.a
  %line = mul i32 %k, %n
  %in.b = add i32 %line, %column
  %at.b = getelementptr float, ptr addrspace(1) %b, i32 %in.b
  %y = load float, ptr addrspace(1) %at.b
  %more = call float @llvm.fma.f32(float %x, float %y, float %sum)
  %next = add i32 %k, 1
  %goes.on = icmp slt i32 %next, %n
  br i1 %goes.on, label %loop, label %done

done:
  %in.c = add i32 %start, %column
  %at.c = getelementptr float, ptr addrspace(1) %c, i32 %in.c
  store float %more, ptr addrspace(1) %at.c
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
declare float @llvm.fma.f32(float, float, float)
