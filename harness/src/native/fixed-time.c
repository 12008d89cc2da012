// Preloaded into a native run, so that it sees the same time(NULL) as the run on gex.

#include <time.h>

time_t time(time_t *out) {
    if (out) {
        *out = FIXED_TIME;
    }
    return FIXED_TIME;
}
