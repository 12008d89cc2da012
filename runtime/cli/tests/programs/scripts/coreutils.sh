# Files, text, numbers and processes.

mkdir -p tree/a/b
seq 1 20000 >tree/a/numbers
ln -s a/numbers tree/link
ln tree/a/numbers tree/a/b/hard
truncate -s 1M tree/sparse
cp -a tree copy
mv copy/a copy/moved
install -m 755 tree/link copy/installed
stat -c '%N %F %s' copy/installed copy/link copy/moved/b/hard copy/sparse
ls -R copy
realpath --relative-to=. tree/link
test -x copy/installed
sort -rn --parallel=2 -S 64k tree/link | tee sorted | cut -c1-2 | uniq -c | tail -n 3
split -l 7000 sorted part-
wc part-*
cat part-* | md5sum
sha256sum sorted tree/sparse
dd if=sorted bs=7 skip=3 count=2 status=none | od -An -tx1 | base64
seq 0.1 0.7 3
env printf '%.20g %a\n' 0.1 1e4000
numfmt --to=iec 123456789
factor 18446744073709551617 600851475143
date -u -d '2001-02-03 04:05:06 UTC + 1000 days' +%FT%T
timeout 0.1 sleep 100 || echo "timed out with $?"
rm -r tree copy
ls
