seq 1 300000 >input
zstd -q -T2 -B512K -5 input -o packed.zst
xz -T2 -1 --block-size=300000 <input >packed.xz
sha256sum packed.*
zstd -dc packed.zst | sha256sum
xz -T2 -dc packed.xz | sha256sum
