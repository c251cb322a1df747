; Most of what the reader knows, with both kinds of pointer.
source_filename = "sample.cl"
target datalayout = "e-p:64:64-p3:32:32"
target triple = "toy"

%pair = type { i8, <3 x float>, %pair* }
@cells = internal addrspace(3) global [64 x i32] poison, align 16, !dbg !4
@unused = internal addrspace(4) constant [2 x i8] c"}\00"

define protected void @"sample\2Ekernel"(%pair addrspace(1)* noundef align 16 %out, i32, <2 x half> %h) #0 !reqd_work_group_size !1 {
  %id = tail call range(i32 0, 64) i32 @llvm.toy.lane() #0, !dbg !4
    #dbg_value(i32 %id, !4, !DIExpression(), !4)
  call void @llvm.dbg.value(metadata i32 %id, metadata !4, metadata !DIExpression()) nounwind
  %at = getelementptr inbounds %pair, %pair addrspace(1)* %out, i32 %id, i32 1
  %v = load <3 x float>, ptr addrspace(1) %at, align 16
  %cell = getelementptr [64 x i32], ptr addrspace(3) @cells, i32 0, i32 %id
  br label %loop

loop:
  %i = phi i32 [ 0, %1 ], [ %next, %loop ]
  %sum = phi <3 x float> [ <float 1.0, float 0x7FF8000000000000, float poison>, %1 ], [ %q, %loop ]
  %q = fdiv arcp <3 x float> %sum, %v, !fpmath !0
  %old = atomicrmw usub_cond ptr addrspace(3) %cell, i32 %i syncscope("workgroup") acq_rel, align 4
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %old
  br i1 %more, label %loop, label %done

done:
  %pair = cmpxchg weak ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @cells, i64 8), i32 %0, i32 -1 release acquire
  %won = extractvalue { i32, i1 } %pair, 1
  %mixed = shufflevector <3 x float> %q, <3 x float> splat (float -2.5e-01), <3 x i32> <i32 2, i32 3, i32 poison>
  %bits = bitcast <2 x half> %h to float
  %low = call nnan float @llvm.minnum.f32(float %bits, float 0.0)
  %put = insertelement <3 x float> %mixed, float %low, i32 %0
  %chosen = select i1 %won, <3 x float> %put, <3 x float> zeroinitializer
  fence seq_cst
  store volatile <3 x float> %chosen, ptr addrspace(1) %at
  ret void
}

declare i32 @llvm.toy.lane()
attributes #0 = { nounwind memory(argmem: write) "denormal-fp-math-f32"="preserve-sign,preserve-sign" "flag" }

!toy.annotations = !{!2}
!0 = !{float 2.500000e+00}
!1 = !{i32 64, i32 2, i32 1}
!2 = !{void (%pair addrspace(1)*, i32, <2 x half>)* @"sample\2Ekernel", !"kernel", i32 1, !"limit", i32 128}
!4 = distinct !DILocation(line: 1, name: "a ; (", scope: !4)
