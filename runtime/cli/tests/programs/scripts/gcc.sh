# The compiler, the assembler and the linker all run here, and then what they have made.

gcc -O2 -pthread "$SOURCES/sample.c" -o sample -lm
sha256sum sample
./sample
