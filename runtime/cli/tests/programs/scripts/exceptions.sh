# C++ exceptions that cross a shared object in both directions.

g++ -shared -fPIC -DLIBRARY "$SOURCES/throws.cc" -o libthrows.so
g++ "$SOURCES/throws.cc" -L. -lthrows -Wl,-rpath,'$ORIGIN' -o throws
./throws
