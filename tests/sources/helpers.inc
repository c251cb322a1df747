rounds = 3

.macro vgpr name, count=1
	\name = next_vgpr
	next_vgpr = next_vgpr + \count
.endm

.macro address_of pair, symbol
	s_getpc_b64 s[\pair:\pair+1]
	s_add_u32 s[\pair], s[\pair], \symbol@rel32@lo+4
	s_addc_u32 s[\pair+1], s[\pair+1], \symbol@rel32@hi+12
.endm

.macro kernel name
	.text
	.globl \name
	.type \name, @function
	.p2align 8
\name:
	next_vgpr = 1
	.set .amdgcn.next_free_vgpr, 0
	.set .amdgcn.next_free_sgpr, 0
.endm

.macro end_kernel name
	s_endpgm
	.size \name, . - \name
	.pushsection .rodata
	.p2align 6
	.amdhsa_kernel \name
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_wavefront_size32 1
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
	.end_amdhsa_kernel
	.popsection
.endm
