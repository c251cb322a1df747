; Two kernels for gfx1100 that share a table, as a person would write them.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5
	.include "helpers.inc"

	kernel fill
	s_load_b64 s[2:3], s[0:1], 0
	address_of 4, table
	s_load_b32 s6, s[4:5], 4
	s_waitcnt lgkmcnt(0)
	vgpr offset
	vgpr values, 4
	v_lshlrev_b32 v[offset], 4, v0
	each = 0
	.rept 4
		v_add_nc_u32_e64 v[values+each], s6, each
		each = each + 1
	.endr
	global_store_b128 v[offset], v[values:values+3], s[2:3]
	end_kernel fill

	kernel _ZN4demo5countILi3EEEvPi
	s_mov_b32 s2, rounds
1:	s_sub_u32 s2, s2, 1
	s_cbranch_scc1 2f
	s_branch 1b
2:	end_kernel _ZN4demo5countILi3EEEvPi

	.data
	.p2align 3
pointers:
	.quad table, fill
	.rodata
	.type table, @object
table:
	.irp value, 10, 20, 30
	.long \value
	.endr
	.size table, . - table

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx1100
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 7
    .vgpr_count: 6
    .max_flat_workgroup_size: 64
.end_amdgpu_metadata
