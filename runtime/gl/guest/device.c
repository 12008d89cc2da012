#include "device.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>

static long device;

/* Unlike the C library's wrappers, this leaves errno alone, as programs expect of OpenGL. */
static long system_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
}

static void open_device(void) {
    device = system_call(SYS_open, (long)"/dev/gl", O_RDWR | O_CLOEXEC, 0);
}

struct words ask(enum request request, struct words arguments) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* There is no batch before a context has been made. */
    if (request != SUBMIT)
        pthread_once(&once, open_device);
    long result = system_call(SYS_ioctl, device, request, (long)&arguments);
    return result == 0 ? arguments : (struct words){0};
}
