/* The device tree is in the RAM below this. */
ENTRY(_start)

PHDRS
{
	code PT_LOAD;
	data PT_LOAD;
}

SECTIONS
{
	. = 0x40200000;
	.text : { *(.text*) } :code
	.rodata : { *(.rodata*) }
	. = ALIGN(4096);
	.data : { *(.data*) } :data
	.bss : {
		*(.bss*)
		. = ALIGN(16) + 16K;
		stack_top = .;
	}
	/DISCARD/ : { *(.eh_frame* .ARM.ex* .note*) }
}
