# Job control at a pseudo-terminal, with the typist in the guest too.

python3 "$SOURCES/typist.py"
