//! Threads that run in parallel, as they do only when a person plays.

use crate::project::Project;
use crate::tab::{Served, Tab};

#[test]
fn threads_meet_new_code_at_the_same_moment() {
    let source = r#"
        pthread_barrier_t all;
        void *work(void *sum) {
            pthread_barrier_wait(&all);
            __asm__(".rept 50000; inc %0; jmp 1f; 1:; .endr" : "+r"(sum));
            return sum;
        }
        int main(void) {
            pthread_t threads[4]; long sum = 0; void *result;
            pthread_barrier_init(&all, 0, 4);
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], &result), sum += (long)result;
            printf("%ld", sum);
        }"#;
    let project = Project::with_source(source, "exit: 0");
    let served = Served::new(&project, "small");
    let mut tab = Tab::open(served.port);
    assert_eq!(tab.finish().trim(), "200000", "{}", tab.text("card"));
}
