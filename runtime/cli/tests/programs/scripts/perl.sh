perl - <<'END'
use strict;
use POSIX qw(floor strftime);
use Socket;
$| = 1;

my %squares = map { $_ => $_ * $_ } 1 .. 20000;
print join(",", grep { /^(\d)\d*\1$/ } map { $squares{$_} } 100 .. 130), "\n";
(my $text = "the quick brown fox " x 500) =~ s/(\w+) (\w+)/\u$2 $1/g;
printf "%d %s %.12f\n", length $text, substr($text, 0, 30), floor(exp 10) / sqrt 7;
print unpack("H*", pack("nNd", 1, 2, 3.5)), strftime(" %F\n", gmtime 1e9);

socketpair(my $near, my $far, AF_UNIX, SOCK_STREAM, 0) or die;
my $child = fork;
if (!$child) { syswrite $far, "from the child\n"; exit 4 }
print scalar <$near>;
waitpid $child, 0;
print $? >> 8, " ", `echo from a shell`;
eval { local $SIG{ALRM} = sub { die "alarm\n" }; alarm 1; sleep 100 };
print $@;
END
