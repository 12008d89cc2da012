/* The program lies 4 KiB into the ROM, and runs with its handler at the exception vector. */
SECTIONS {
    .header 0x80000180 - 0x1000 : { *(.header) *(.boot) }
    .program 0x80000180 : {
        program_start = .;
        *(.handler) *(.text*) *(.rodata*) *(.data*) *(.bss*)
        . = ALIGN(4);
        program_end = .;
    }
    /DISCARD/ : { *(.MIPS.* .reginfo .got .eh_frame*) }
}
