// A plugin that cannot start, as Steam's cannot when its client is not installed.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

bool store_init(void) {
    if (!dlopen("storeclient.so", RTLD_NOW)) {
        printf("store: %s\n", dlerror());
        return false;
    }
    return true;
}
