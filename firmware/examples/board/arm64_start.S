/* The entry and the vectors. The loader has cleared .bss. */

	.text
	.global _start
_start:
	ldr x0, =stack_top
	mov sp, x0
	adr x0, vectors
	msr vbar_el1, x0
	isb
	b board_start

	.global board_semihost
board_semihost:
	hlt #0xF000
	ret

	.balign 2048
vectors:
	.rept 5
	b board_crash
	.balign 128
	.endr
	b interrupt_entry
	.rept 10
	.balign 128
	b board_crash
	.endr

/* The registers that a function may change. */
	.macro each_pair operation
	\operation x0, x1, [sp]
	\operation x2, x3, [sp, #16]
	\operation x4, x5, [sp, #32]
	\operation x6, x7, [sp, #48]
	\operation x8, x9, [sp, #64]
	\operation x10, x11, [sp, #80]
	\operation x12, x13, [sp, #96]
	\operation x14, x15, [sp, #112]
	\operation x16, x17, [sp, #128]
	\operation x18, x30, [sp, #144]
	.endm

interrupt_entry:
	sub sp, sp, #160
	each_pair stp
	bl board_interrupt
	each_pair ldp
	add sp, sp, #160
	eret

/* A struct accessors for each of `count` system registers, from this one on. */
	.macro accessors op0, op1, crn, crm, op2, count
	.set .Lencoding, (\op0 << 14) | (\op1 << 11) | (\crn << 7) | (\crm << 3) | \op2
	.rept \count
	.word .Lencoding
	.inst 0xD5200000 | (.Lencoding << 5)	/* mrs x0, ... */
	ret
	.inst 0xD5000000 | (.Lencoding << 5)	/* msr ..., x0 */
	isb
	ret
	.set .Lencoding, .Lencoding + 1
	.endr
	.endm

	.global board_accessors
board_accessors:
	accessors 2, 1, 0, 0, 0, 1024	/* the ETE's */
	accessors 3, 0, 9, 11, 0, 8	/* the TRBE's */
	accessors 3, 0, 1, 2, 1, 1	/* TRFCR_EL1 */
	accessors 2, 0, 1, 0, 4, 1	/* OSLAR_EL1 */
	.word 0
