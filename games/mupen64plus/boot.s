# The cartridge's header, its boot code and its interrupt handler.

    .section .header, "a"
    .word 0x80371240            # big-endian
    .org 0x20
    .ascii "GEX TEST            "
    .org 0x3e
    .ascii "E\0"                # NTSC

# The console runs this from the coprocessor's memory. It copies the program to RAM.
    .section .boot, "ax"
    li $t0, 0xb0001000
    la $t1, program_start
    la $t2, program_end
1:  lw $t3, ($t0)
    sw $t3, ($t1)
    addiu $t0, 4
    addiu $t1, 4
    bne $t1, $t2, 1b
    li $sp, 0x80100000
    la $t0, main
    jalr $t0
2:  b 2b

    .section .handler, "ax"
    .set mips3
    lui $k0, 0xa440
    sw $zero, 0x10($k0)         # acknowledges the video interrupt
    lui $k0, %hi(frames)
    lw $k1, %lo(frames)($k0)
    addiu $k1, 1
    sw $k1, %lo(frames)($k0)
    eret
