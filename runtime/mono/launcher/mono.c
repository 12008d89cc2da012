// The x86 program behind `gex mono`. It is there for the dynamic linker and libc that come with it,
// which P/Invokes and Process.Start need.

int mono_main(int argc, char **argv);

int main(int argc, char **argv) {
    return mono_main(argc, argv);
}
