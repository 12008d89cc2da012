export GIT_{AUTHOR,COMMITTER}_{NAME=Test,EMAIL=test@example.com,DATE='2001-02-03T04:05:06Z'}
export GIT_CONFIG_NOSYSTEM=1

git init -q -b main first
cd first || exit
seq 1 3000 >numbers
git add numbers
git commit -qm 'Count'
git checkout -qb side
seq 0 3000 >numbers
git commit -qam 'Start at zero'
git checkout -q main
echo end >>numbers
git commit -qam 'Mark the end'
git merge -q --no-edit side
git repack -adq --threads=2
git clone -q "file://$PWD" ../second
cd ../second || exit
git fsck
git log --graph --stat --format='%H %s'
