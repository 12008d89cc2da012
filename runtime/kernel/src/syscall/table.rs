//! Every x86-64 syscall: its number, its handler, and how well it is supported.

use super::Support::{Full, Ignored, Missing, Partial, Refused};
use super::handler::{Handler, not_implemented, not_permitted, not_supported, succeed};
use super::{
    Syscall, descriptor, identity, io, memory, message, path, poll, process, signal, socket, stat,
    system, thread, time,
};

macro_rules! syscalls {
    (
        handled { $($number:literal $name:ident => $handler:path $(, $support:expr)?;)* }
        missing { $($missing_number:literal $missing_name:ident,)* }
    ) => {
        pub(super) fn lookup(number: u64) -> Option<&'static Syscall> {
            match number {
                $($number => Some(syscalls!($name, $handler $(, $support)?)),)*
                $($missing_number => Some(syscalls!($missing_name, not_implemented, Missing)),)*
                _ => None,
            }
        }
    };
    ($name:ident, $handler:path) => {
        syscalls!($name, $handler, Full)
    };
    ($name:ident, $handler:path, $support:expr) => {
        &Syscall {
            name: stringify!($name),
            support: $support,
            run: |call| Handler::run($handler, call),
            describe: |task, arguments| Handler::describe($handler, task, arguments),
        }
    };
}

syscalls! {
    handled {
        0 read => io::read;
        1 write => io::write;
        2 open => path::open, Partial("No `O_TMPFILE`; the host's devices lead nowhere");
        3 close => descriptor::close;
        4 stat => stat::stat;
        5 fstat => stat::fstat;
        6 lstat => stat::lstat;
        7 poll => poll::poll;
        8 lseek => io::lseek;
        9 mmap => memory::mmap, Partial("A private mapping is a copy; beyond the end of a file there are zeroes");
        10 mprotect => memory::mprotect;
        11 munmap => memory::munmap;
        12 brk => memory::brk;
        13 rt_sigaction => signal::rt_sigaction;
        14 rt_sigprocmask => signal::rt_sigprocmask;
        15 rt_sigreturn => signal::rt_sigreturn;
        16 ioctl => descriptor::ioctl, Partial("`FIO*`, and those of terminals and ALSA");
        17 pread64 => io::pread;
        18 pwrite64 => io::pwrite;
        19 readv => io::readv;
        20 writev => io::writev;
        21 access => stat::access, Partial("Checks the mount and execute bits");
        22 pipe => descriptor::pipe;
        23 select => poll::select;
        24 sched_yield => thread::sched_yield;
        25 mremap => memory::mremap;
        26 msync => memory::msync;
        27 mincore => memory::mincore, Partial("Every page is resident");
        28 madvise => memory::madvise, Partial("Only `MADV_DONTNEED` acts");
        29 shmget => memory::shmget;
        30 shmat => memory::shmat;
        31 shmctl => memory::shmctl, Partial("`IPC_RMID` and `IPC_STAT`");
        32 dup => descriptor::dup;
        33 dup2 => descriptor::dup2;
        34 pause => signal::pause;
        35 nanosleep => time::nanosleep;
        36 getitimer => time::getitimer;
        37 alarm => time::alarm;
        38 setitimer => time::setitimer, Partial("All three count elapsed time");
        39 getpid => identity::getpid;
        40 sendfile => io::sendfile;
        41 socket => socket::socket, Partial("Unix, TCP, UDP, and netlink that lists the loopback");
        42 connect => socket::connect;
        43 accept => socket::accept;
        44 sendto => message::sendto;
        45 recvfrom => message::recvfrom;
        46 sendmsg => message::sendmsg, Partial("Of control messages, `SCM_RIGHTS`");
        47 recvmsg => message::recvmsg, Partial("Of control messages, `SCM_RIGHTS`");
        48 shutdown => socket::shutdown;
        49 bind => socket::bind;
        50 listen => socket::listen;
        51 getsockname => socket::getsockname;
        52 getpeername => socket::getpeername;
        53 socketpair => socket::socketpair;
        54 setsockopt => socket::setsockopt, Partial("Timeouts and `IPV6_V6ONLY` act, and on the host's network four common switches");
        55 getsockopt => socket::getsockopt;
        56 clone => process::clone, Partial("A thread, or a process that shares at most memory");
        57 fork => process::fork;
        58 vfork => process::vfork;
        59 execve => process::execve;
        60 exit => thread::exit;
        61 wait4 => process::wait4;
        62 kill => signal::kill;
        63 uname => system::uname;
        67 shmdt => memory::shmdt;
        72 fcntl => descriptor::fcntl, Partial("Copies, flags and record locks");
        73 flock => descriptor::flock;
        74 fsync => io::fsync, Partial("The host is not asked to sync");
        75 fdatasync => io::fsync, Partial("The host is not asked to sync");
        76 truncate => path::truncate;
        77 ftruncate => io::ftruncate;
        78 getdents => stat::getdents;
        79 getcwd => path::getcwd;
        80 chdir => path::chdir;
        81 fchdir => path::fchdir;
        82 rename => path::rename;
        83 mkdir => path::mkdir;
        84 rmdir => path::rmdir;
        85 creat => path::creat;
        86 link => path::link;
        87 unlink => path::unlink;
        88 symlink => path::symlink;
        89 readlink => path::readlink;
        90 chmod => stat::chmod;
        91 fchmod => stat::fchmod;
        92 chown => stat::chown, Ignored;
        93 fchown => stat::fchown, Ignored;
        94 lchown => stat::lchown, Ignored;
        95 umask => path::umask;
        96 gettimeofday => time::gettimeofday;
        97 getrlimit => system::getrlimit;
        98 getrusage => system::getrusage, Partial("Only the caller's processor time");
        99 sysinfo => system::sysinfo;
        100 times => system::times, Partial("Only the caller's processor time");
        101 ptrace => not_permitted, Refused;
        102 getuid => identity::getuid;
        104 getgid => identity::getgid;
        105 setuid => identity::setuid, Partial("Ids cannot change");
        106 setgid => identity::setgid, Partial("Ids cannot change");
        107 geteuid => identity::getuid;
        108 getegid => identity::getgid;
        109 setpgid => identity::setpgid;
        110 getppid => identity::getppid;
        111 getpgrp => identity::getpgrp;
        112 setsid => identity::setsid;
        113 setreuid => identity::setreuid, Partial("Ids cannot change");
        114 setregid => identity::setregid, Partial("Ids cannot change");
        115 getgroups => identity::getgroups;
        116 setgroups => not_permitted, Refused;
        117 setresuid => identity::setresuid, Partial("Ids cannot change");
        118 getresuid => identity::getresuid;
        119 setresgid => identity::setresgid, Partial("Ids cannot change");
        120 getresgid => identity::getresgid;
        121 getpgid => identity::getpgid;
        122 setfsuid => identity::getuid, Partial("Ids cannot change");
        123 setfsgid => identity::getgid, Partial("Ids cannot change");
        124 getsid => identity::getsid;
        125 capget => identity::capget;
        127 rt_sigpending => signal::rt_sigpending;
        128 rt_sigtimedwait => signal::rt_sigtimedwait;
        129 rt_sigqueueinfo => signal::rt_sigqueueinfo;
        130 rt_sigsuspend => signal::rt_sigsuspend;
        131 sigaltstack => signal::sigaltstack;
        132 utime => stat::utime;
        133 mknod => path::mknod, Partial("No devices");
        135 personality => succeed, Ignored;
        137 statfs => stat::statfs, Partial("Fixed figures");
        138 fstatfs => stat::fstatfs, Partial("Fixed figures");
        140 getpriority => thread::getpriority;
        141 setpriority => succeed, Ignored;
        142 sched_setparam => succeed, Ignored;
        143 sched_getparam => thread::sched_getparam;
        144 sched_setscheduler => succeed, Ignored;
        145 sched_getscheduler => succeed, Ignored;
        146 sched_get_priority_max => thread::sched_get_priority_max;
        147 sched_get_priority_min => thread::sched_get_priority_min;
        149 mlock => succeed, Ignored;
        150 munlock => succeed, Ignored;
        151 mlockall => succeed, Ignored;
        152 munlockall => succeed, Ignored;
        157 prctl => thread::prctl, Partial("Thread names and `PR_SET_PDEATHSIG`");
        158 arch_prctl => thread::arch_prctl;
        160 setrlimit => system::setrlimit, Partial("Only `RLIMIT_NOFILE` and `RLIMIT_AS` are enforced");
        161 chroot => not_permitted, Refused;
        162 sync => succeed, Ignored;
        164 settimeofday => not_permitted, Refused;
        165 mount => not_permitted, Refused;
        166 umount2 => not_permitted, Refused;
        169 reboot => not_permitted, Refused;
        170 sethostname => not_permitted, Refused;
        186 gettid => identity::gettid;
        187 readahead => succeed, Ignored;
        188 setxattr => not_supported, Refused;
        189 lsetxattr => not_supported, Refused;
        190 fsetxattr => not_supported, Refused;
        191 getxattr => not_supported, Refused;
        192 lgetxattr => not_supported, Refused;
        193 fgetxattr => not_supported, Refused;
        194 listxattr => not_supported, Refused;
        195 llistxattr => not_supported, Refused;
        196 flistxattr => not_supported, Refused;
        197 removexattr => not_supported, Refused;
        198 lremovexattr => not_supported, Refused;
        199 fremovexattr => not_supported, Refused;
        200 tkill => signal::tkill;
        201 time => time::time;
        202 futex => thread::futex, Partial("No `REQUEUE_PI`, which neither glibc nor musl uses");
        203 sched_setaffinity => succeed, Ignored;
        204 sched_getaffinity => thread::sched_getaffinity;
        213 epoll_create => poll::epoll_create;
        217 getdents64 => stat::getdents64;
        218 set_tid_address => thread::set_tid_address;
        221 fadvise64 => succeed, Ignored;
        222 timer_create => time::timer_create, Partial("Not on processor-time clocks");
        223 timer_settime => time::timer_settime;
        224 timer_gettime => time::timer_gettime;
        225 timer_getoverrun => time::timer_getoverrun;
        226 timer_delete => time::timer_delete;
        227 clock_settime => not_permitted, Refused;
        228 clock_gettime => time::clock_gettime;
        229 clock_getres => time::clock_getres;
        230 clock_nanosleep => time::clock_nanosleep;
        231 exit_group => process::exit_group;
        232 epoll_wait => poll::epoll_wait;
        233 epoll_ctl => poll::epoll_ctl, Partial("Sets nest two deep");
        234 tgkill => signal::tgkill;
        235 utimes => stat::utimes;
        237 mbind => not_implemented, Refused;
        238 set_mempolicy => not_implemented, Refused;
        239 get_mempolicy => not_implemented, Refused;
        247 waitid => process::waitid;
        251 ioprio_set => succeed, Ignored;
        252 ioprio_get => succeed, Ignored;
        253 inotify_init => not_implemented, Refused;
        257 openat => path::openat, Partial("As `open`");
        258 mkdirat => path::mkdirat;
        259 mknodat => path::mknodat, Partial("No devices");
        260 fchownat => stat::fchownat, Ignored;
        261 futimesat => stat::futimesat;
        262 newfstatat => stat::newfstatat;
        263 unlinkat => path::unlinkat;
        264 renameat => path::renameat;
        265 linkat => path::linkat;
        266 symlinkat => path::symlinkat;
        267 readlinkat => path::readlinkat;
        268 fchmodat => stat::fchmodat;
        269 faccessat => stat::faccessat, Partial("Checks the mount and execute bits");
        270 pselect6 => poll::pselect6;
        271 ppoll => poll::ppoll;
        272 unshare => not_permitted, Refused;
        273 set_robust_list => thread::set_robust_list;
        274 get_robust_list => thread::get_robust_list;
        275 splice => not_implemented, Refused;
        277 sync_file_range => succeed, Ignored;
        280 utimensat => stat::utimensat;
        281 epoll_pwait => poll::epoll_pwait;
        282 signalfd => signal::signalfd;
        283 timerfd_create => time::timerfd_create;
        284 eventfd => descriptor::eventfd;
        285 fallocate => io::fallocate, Partial("It only extends a file");
        286 timerfd_settime => time::timerfd_settime;
        287 timerfd_gettime => time::timerfd_gettime;
        288 accept4 => socket::accept4;
        289 signalfd4 => signal::signalfd4;
        290 eventfd2 => descriptor::eventfd2;
        291 epoll_create1 => poll::epoll_create1;
        292 dup3 => descriptor::dup3;
        293 pipe2 => descriptor::pipe2;
        294 inotify_init1 => not_implemented, Refused;
        295 preadv => io::preadv;
        296 pwritev => io::pwritev;
        297 rt_tgsigqueueinfo => signal::rt_tgsigqueueinfo;
        299 recvmmsg => message::recvmmsg, Partial("The timeout is ignored");
        302 prlimit64 => system::prlimit64, Partial("Only `RLIMIT_NOFILE` and `RLIMIT_AS` are enforced");
        303 name_to_handle_at => not_supported, Refused;
        306 syncfs => succeed, Ignored;
        307 sendmmsg => message::sendmmsg;
        308 setns => not_permitted, Refused;
        309 getcpu => thread::getcpu;
        316 renameat2 => path::renameat2, Partial("Only `RENAME_NOREPLACE`");
        318 getrandom => system::getrandom;
        319 memfd_create => descriptor::memfd_create, Partial("No seals");
        322 execveat => process::execveat, Partial("It always follows a link");
        324 membarrier => not_implemented, Refused;
        325 mlock2 => succeed, Ignored;
        326 copy_file_range => not_implemented, Refused;
        327 preadv2 => not_implemented, Refused;
        328 pwritev2 => not_implemented, Refused;
        332 statx => stat::statx;
        334 rseq => not_implemented, Refused;
        425 io_uring_setup => not_implemented, Refused;
        434 pidfd_open => not_implemented, Refused;
        435 clone3 => not_implemented, Refused;
        436 close_range => descriptor::close_range;
        437 openat2 => not_implemented, Refused;
        439 faccessat2 => stat::faccessat2, Partial("Checks the mount and execute bits");
        441 epoll_pwait2 => not_implemented, Refused;
    }
    missing {
        64 semget, 65 semop, 66 semctl, 68 msgget, 69 msgsnd, 70 msgrcv, 71 msgctl, 103 syslog,
        126 capset, 134 uselib, 136 ustat, 139 sysfs, 148 sched_rr_get_interval, 153 vhangup,
        154 modify_ldt, 155 pivot_root, 156 _sysctl, 159 adjtimex, 163 acct, 167 swapon,
        168 swapoff, 171 setdomainname, 172 iopl, 173 ioperm, 174 create_module, 175 init_module,
        176 delete_module, 177 get_kernel_syms, 178 query_module, 179 quotactl, 180 nfsservctl,
        181 getpmsg, 182 putpmsg, 183 afs_syscall, 184 tuxcall, 185 security, 205 set_thread_area,
        206 io_setup, 207 io_destroy, 208 io_getevents, 209 io_submit, 210 io_cancel,
        211 get_thread_area, 212 lookup_dcookie, 214 epoll_ctl_old, 215 epoll_wait_old,
        216 remap_file_pages, 219 restart_syscall, 220 semtimedop, 236 vserver, 240 mq_open,
        241 mq_unlink, 242 mq_timedsend, 243 mq_timedreceive, 244 mq_notify, 245 mq_getsetattr,
        246 kexec_load, 248 add_key, 249 request_key, 250 keyctl, 254 inotify_add_watch,
        255 inotify_rm_watch, 256 migrate_pages, 276 tee, 278 vmsplice, 279 move_pages,
        298 perf_event_open, 300 fanotify_init, 301 fanotify_mark,
        304 open_by_handle_at, 305 clock_adjtime, 310 process_vm_readv, 311 process_vm_writev,
        312 kcmp, 313 finit_module, 314 sched_setattr, 315 sched_getattr, 317 seccomp,
        320 kexec_file_load, 321 bpf, 323 userfaultfd, 329 pkey_mprotect, 330 pkey_alloc,
        331 pkey_free, 333 io_pgetevents, 424 pidfd_send_signal, 426 io_uring_enter,
        427 io_uring_register, 428 open_tree, 429 move_mount, 430 fsopen, 431 fsconfig, 432 fsmount,
        433 fspick, 438 pidfd_getfd, 440 process_madvise, 442 mount_setattr, 443 quotactl_fd,
        444 landlock_create_ruleset, 445 landlock_add_rule, 446 landlock_restrict_self,
        447 memfd_secret, 448 process_mrelease, 449 futex_waitv, 450 set_mempolicy_home_node,
    }
}
