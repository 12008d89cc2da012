// Runs a Lua script in a fiber that yields from one place: the stream that `io.write` writes to.

#define _GNU_SOURCE

#include <gex/fiber.h>
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static struct gex_fiber *home;
static const char *pending;
static size_t pending_size;
static int status;

static ssize_t hand_over(void *cookie, const char *bytes, size_t size) {
    pending = bytes;
    pending_size = size;
    gex_fiber_switch(home);
    return size;
}

static int keep_open(lua_State *lua) {
    return 0;
}

static void interpret(void *script) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    FILE *output = fopencookie(0, "w", (cookie_io_functions_t){.write = hand_over});
    setvbuf(output, 0, _IONBF, 0);
    *(luaL_Stream *)lua_newuserdata(lua, sizeof(luaL_Stream)) = (luaL_Stream){output, keep_open};
    luaL_setmetatable(lua, LUA_FILEHANDLE);
    lua_setfield(lua, LUA_REGISTRYINDEX, "_IO_output");

    status = luaL_dofile(lua, script);
    if (status) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    }
    lua_close(lua);
}

int main(int count, char **words) {
    static char stack[1 << 20];
    home = gex_fiber_current();
    struct gex_fiber *fiber = gex_fiber_create(stack, sizeof stack, interpret, words[1]);
    for (gex_fiber_switch(fiber); !gex_fiber_is_finished(fiber); gex_fiber_switch(fiber)) {
        if (pending_size) {
            printf("[%.*s]\n", (int)pending_size, pending);
        }
    }
    return status;
}
