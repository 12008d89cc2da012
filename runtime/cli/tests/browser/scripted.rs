//! `gex test --host browser`. Each program must do in the page just what it does natively.

use crate::project::{Project, SCENARIO};

const KEYS: &str = "exit: 0\nsnapshot_stdout: true";

fn check_as_natively(source: &str, options: &str, expected: &str) -> Project {
    let project =
        Project::with_source(source, &format!("{KEYS}\nmatrix: {{ options: ['{options}'] }}"));
    project.passes("test --accept", &[]);
    let snapshot = project.read("snapshots/small.snap");
    assert!(snapshot.contains(expected), "{snapshot}");
    project.passes("test --host browser", &["host-browser  passed"]);
    project
}

#[test]
fn precompiled_code_runs_in_the_page() {
    // It runs too briefly to get hot, so the page has compiled it only if its fault is a trap.
    let source = "int main(int count, char **) { return *(volatile int *)(long)count; }";
    let project = Project::with_source(source, "exit: 0");
    let run = |words: &str| {
        let mut gex = project.gex(words);
        gex.env("GEX_CACHE", project.path("cache")).output().unwrap();
        project.read("target/runs/small.host-browser/log.txt")
    };
    assert!(!run("test --host browser").contains("out of bounds"));
    run("precompile small");
    let log = run("test --host browser");
    assert!(log.contains("out of bounds") && log.contains("/game+0x"), "{log}");
}

#[test]
fn seventy_threads_start_and_end() {
    let source = r#"
        pthread_barrier_t all;
        void *work(void *number) { pthread_barrier_wait(&all); return number; }
        int main(void) {
            pthread_t threads[70]; long sum = 0; void *result;
            pthread_barrier_init(&all, 0, 70);
            for (long i = 0; i < 70; i++) pthread_create(&threads[i], 0, work, (void *)i);
            for (int i = 0; i < 70; i++) pthread_join(threads[i], &result), sum += (long)result;
            printf("sum %ld\n", sum);
        }"#;
    check_as_natively(source, "", "sum 2415");
}

#[test]
fn recursion_goes_a_hundred_thousand_calls_deep() {
    let source = r#"
        long descend(long depth) { return depth ? 1 + descend(depth - 1) : 0; }
        int main(void) { printf("depth %ld\n", descend(100000)); }"#;
    check_as_natively(source, "--tier eager", "depth 100000");
}

#[test]
fn syscalls_take_buffers_above_four_gibibytes() {
    let source = r#"
        #include <string.h>
        #include <sys/mman.h>
        char *map(long address) {
            return mmap((void *)address, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        }
        int main(void) {
            char *across = map((4L << 30) - 4096) + 4094, *high = map(9L << 30);
            int ends[2];
            pipe(ends);
            write(ends[1], strcpy(across, "carried"), 8);
            read(ends[0], high, 8);
            printf("%s to %p,", high, high);
            munmap(high, 8192);
            printf(" then %zd", write(ends[1], high, 1));
            printf(" %d\n", *map(9L << 30));
        }"#;
    check_as_natively(source, "", "carried to 0x240000000, then -1 0");
}

/// There are more children than the browser has address space for at one time.
#[test]
fn child_processes_come_and_go() {
    let source = r#"
        #include <sys/wait.h>
        int main(int count, char **words) {
            if (count > 1) return 2;
            int status, sum = 0;
            for (int i = 0; i < 100; i++) {
                if (fork() == 0) _exit(i % 20 ? 1 : execl(words[0], "again", "child", NULL));
                sum += wait(&status) > 0 ? WEXITSTATUS(status) : 1000;
            }
            printf("sum %d\n", sum);
        }"#;
    check_as_natively(source, "", "sum 105");
}

#[test]
fn generated_code_can_catch_its_null_accesses() {
    let source = r#"
        #include <setjmp.h>
        #include <signal.h>
        #include <string.h>
        #include <sys/mman.h>
        sigjmp_buf back;
        void caught(int signal) { siglongjmp(back, 1); }
        int main(void) {
            void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            int (*load)(int *) = memcpy(code, "\x8b\x47\x10\xc3", 4), words[5] = {[4] = 1};
            static int loaded, faults;
            signal(SIGSEGV, caught);
            for (int i = 0; i < 1000; i++)
                if (sigsetjmp(back, 1)) faults++; else loaded += load(i % 10 ? words : 0);
            printf("%d loads, %d faults\n", loaded, faults);
        }"#;
    check_as_natively(source, "--tier eager", "900 loads, 100 faults");
}

#[test]
fn a_profile_has_the_guests_function_names() {
    // Called once, or it would be inlined and its samples would be its caller's.
    let source = r#"
        long churn(long value) { for (int i = 0; i < 400000000; i++) value = value * 31 + i; return value; }
        int main(void) { churn(1); }"#;
    let project = Project::with_source(source, "exit: 0");
    project.passes("test --accept", &[]);
    project.fails("test --profile", &["needs `--host browser`"]);
    project.passes("test --host browser --profile", &[]);
    let folder = "target/runs/small.host-browser-profile/profiles";
    let files = project.path(folder).read_dir().unwrap().map(|it| it.unwrap().path());
    let profiles: Vec<_> = files.map(|it| std::fs::read_to_string(it).unwrap()).collect();
    assert!(project.has(&format!("{folder}/compiler.cpuprofile")));
    assert_eq!(profiles.iter().filter(|it| it.contains(r#""churn (game)""#)).count(), 1);
}

#[test]
fn a_run_that_fails_in_the_page_says_why() {
    let project = Project::with_program(r#"puts("spinning"); for (;;);"#, "exit: 0");
    project.edit(SCENARIO, "time_limit: 300", "time_limit: 15");
    project.fails("test --host browser", &["the time limit of 15 s passed"]);
    project.write("gex.local.yaml", "version: 1\nchromium: /absent/browser\n");
    project.fails("test --host browser", &["cannot start Chromium", "/absent/browser"]);
}
