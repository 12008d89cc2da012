# Runs snippets of machine code on given states, and writes out the states that they leave.
#
# Usage: driver CODE [watch] < states > states. A state is `State` in state.rs. A snippet ends by
# jumping through the pointer at DONE. One that faults is stopped there, with the signal in its state.
# With `watch`, the driver clears exceptions as <fenv.h> does, which makes gex work out SSE's.

.intel_syntax noprefix

.set CODE, 0x20000000
.set STATE, 0x30000000
.set REGISTERS, STATE + 512
.set RFLAGS, REGISTERS + 128
.set SNIPPET, RFLAGS + 8
.set SIGNAL, SNIPPET + 8
.set STATE_SIZE, 1184
.set DONE, STATE + 2048
.set OWN_STACK, DONE + 8
.set MAP_FIXED_PRIVATE, 0x12
.set MAP_ANONYMOUS, 0x20
.set CONTEXT_RIP, 168

.macro system number, a=0, b=0, c=0, d=0
    mov rdi, \a
    mov rsi, \b
    mov rdx, \c
    mov r10, \d
    mov eax, \number
    syscall
.endm

.macro each_register action
    .set at, REGISTERS
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        \action \name
        .set at, at + 8
    .endr
.endm

.macro load name
    mov \name, [at]
.endm

.macro store name
    mov [at], \name
.endm

.globl _start
_start:
    system 2, [rsp+16]                                  # open
    mov r8, rax
    xor r9d, r9d
    system 9, CODE, 0x400000, 5, MAP_FIXED_PRIVATE      # mmap
    mov r8, -1
    system 9, STATE, 0x10000, 3, MAP_FIXED_PRIVATE+MAP_ANONYMOUS
    system 131, "offset signal_stack"                   # sigaltstack
    system 13, 4, "offset action", 0, 8                 # rt_sigaction for SIGILL
    system 13, 8, "offset action", 0, 8                 # for SIGFPE
    system 13, 11, "offset action", 0, 8                # and for SIGSEGV
    mov qword ptr [DONE], offset done
    mov [OWN_STACK], rsp
next:
    system 0, 0, STATE, STATE_SIZE                      # read
    test rax, rax
    jz exit
    cmp qword ptr [rsp], 2
    je 1f
    fnclex
1:  fxrstor [STATE]
    push [RFLAGS]
    popfq
    each_register load
    jmp [SNIPPET]
done:
    each_register store
    mov rsp, [OWN_STACK]
    pushfq
    pop [RFLAGS]
    fxsave [STATE]
    system 1, 1, STATE, STATE_SIZE                      # write
    jmp next
exit:
    system 231                                          # exit_group

handler:
    mov [SIGNAL], rdi
    mov qword ptr [rdx+CONTEXT_RIP], offset done
    ret
restorer:
    system 15                                           # rt_sigreturn

.data
action: .quad handler, 0x0c000004, restorer, 0          # SA_ONSTACK, SA_RESTORER, SA_SIGINFO
signal_stack: .quad STATE + 0x1000, 0, 0xf000
