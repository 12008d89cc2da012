# Debian's own Mono, whose JIT leaves null checks to the processor. The compiler runs on it too.

mcs "$SOURCES/Nulls.cs" -out:Nulls.exe
mono Nulls.exe
