// What glslang names and WASI's C++ library lacks. There is one thread, and no file.
#pragma once

#include <filesystem>
#include <ostream>

_LIBCPP_BEGIN_NAMESPACE_STD

struct mutex {
    void lock() {}
    void unlock() {}
};

template <class Letter, class Traits> class basic_ofstream : public basic_ostream<Letter, Traits> {
  public:
    basic_ofstream() : basic_ostream<Letter, Traits>(nullptr) {}
    void open(const char *, ios_base::openmode) {}
    void close() {}
};

_LIBCPP_END_NAMESPACE_STD

namespace std::filesystem {

inline path absolute(const path &relative) {
    return relative;
}

} // namespace std::filesystem
