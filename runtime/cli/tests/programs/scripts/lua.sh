lua5.4 "$SOURCES/work.lua"
luajit "$SOURCES/work.lua"
luajit -e 'print(jit.status() and "the JIT is on", require("ffi").new("double[2]", 1.5, 2)[1])'
