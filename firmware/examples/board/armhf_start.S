/* The entry and the vectors, in A32; the C is T32. The loader has cleared .bss. */

	.syntax unified
	.arm
	.text
	.set MODE_SUPERVISOR, 0x13

	.global _start
	.type _start, %function
_start:
	ldr sp, =stack_top
	adr r0, vectors
	mcr p15, 0, r0, c12, c0, 0	/* VBAR */
	isb
	blx board_start

	.global board_semihost
	.type board_semihost, %function
board_semihost:
	svc #0x123456
	bx lr

	.balign 32
vectors:
	.rept 6
	b raise
	.endr
	b interrupt_entry
	b raise

/* The handler runs on the interrupted code's stack, which it aligns. */
interrupt_entry:
	sub lr, lr, #4
	srsdb sp!, #MODE_SUPERVISOR
	cps #MODE_SUPERVISOR
	push {r0-r4, r12, lr}
	mov r4, sp
	bic sp, sp, #7
	blx board_interrupt
	mov sp, r4
	pop {r0-r4, r12, lr}
	rfeia sp!

/* The compiler's library calls this too, for a division by zero. */
	.global raise
	.type raise, %function
raise:
	cps #MODE_SUPERVISOR
	blx board_crash
