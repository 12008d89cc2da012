// The x86 program. The test's own `main` is in a library, for which a provider can stand in.

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int program_main(int count, char **words);

int main(int count, char **words) {
    // The page starts a program in its home, and the tests' files are beside the program.
    chdir(dirname(strdup(words[0])));
    // A provider's output has no buffer, so the order of the two streams is the same only like
    // this.
    setbuf(stdout, 0);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    return program_main(count, words);
}
