#pragma once

#include "constants.h"
#include "context.h"

enum { DONT_CARE = -1 };

/* Sets what eglGetError gives next, and returns whether that is success. */
unsigned conclude(int error);
