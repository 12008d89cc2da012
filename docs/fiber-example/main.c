#include <stdio.h>

void hanoi_start(int discs);
const char *hanoi_next(void);
const char *hanoi_machine(void);

int main(void) {
    hanoi_start(3);
    for (const char *move; (move = hanoi_next());) {
        printf("%s ", move);
    }
    printf("on %s\n", hanoi_machine());
}
