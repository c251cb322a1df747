; Sums reciprocals along each lane's column of a buffer. It has no waits and no nops.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.globl sum
	.p2align 8
	.type sum,@function
sum:
	s_load_dwordx4 s[4:7], s[0:1], 0
	v_lshlrev_b32 v0, 2, v0
	v_mov_b32 v1, 0
	v_mov_b32 v2, 1.0
.Lloop:
	v_rcp_f32 v3, v2
	v_add_f32 v1, v1, v3
	global_load_dword v2, v0, s[4:5]
	v_add_u32 v0, 256, v0
	s_sub_u32 s6, s6, 1
	s_cbranch_scc0 .Lloop
	global_store_dword v0, v1, s[4:5]
	s_endpgm

	.rodata
	.p2align 6
	.amdhsa_kernel sum
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 8
		.amdhsa_accum_offset 4
	.end_amdhsa_kernel
