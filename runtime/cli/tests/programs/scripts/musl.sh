musl-gcc -static -O1 "$SOURCES/sample.c" -o sample
./sample
