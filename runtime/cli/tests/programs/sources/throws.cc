// Both a library, with LIBRARY defined, and a program that uses it.

#include <cstdio>

struct Failure {
    int depth;
    virtual ~Failure() = default;
};

extern int unwound;
void descend(int depth, void (*bottom)());

#ifdef LIBRARY
int unwound;

void descend(int depth, void (*bottom)()) {
    struct Guard {
        ~Guard() {
            unwound++;
        }
    } guard;
    try {
        if (depth > 0) {
            descend(depth - 1, bottom);
        } else if (bottom) {
            bottom();
        } else {
            throw Failure();
        }
    } catch (Failure &failure) {
        failure.depth++;
        throw;
    }
}
#else
int main() {
    int depths = 0, numbers = 0;
    for (int round = 0; round < 600; round++) {
        try {
            descend(round % 7, round % 2 ? +[] { throw 5; } : nullptr);
        } catch (const Failure &failure) {
            depths += failure.depth;
        } catch (int number) {
            numbers += number;
        }
    }
    std::printf("%d %d %d\n", depths, numbers, unwound);
}
#endif
