#pragma once

#include "constants.h"
#include "context.h"

/* The server's one visual stands for the format that the program chose last. */
extern int visual_format;
