"""Types job control into an interactive bash on a pseudo-terminal. Arguments go before `bash`."""

import os
import pty
import re
import signal
import sys

child, terminal = pty.fork()
if child == 0:
    command = sys.argv[1:] + ["bash", "--norc", "-i"]
    os.execvpe(command[0], command, dict(os.environ, PS1="ready> ", TERM="dumb"))

signal.alarm(400)
unread = ""


def send(keys, *patterns):
    global unread
    os.write(terminal, keys.encode())
    for pattern in patterns:
        while not (match := re.search(pattern, unread)):
            unread += os.read(terminal, 4096).decode()
        print(" ".join(match[0].split()))
        unread = unread[match.end():]


send("", "ready> ")
send("set -b; echo $- is $((6 * 7))\n", r"\w+ is 42", "ready> ")
send("(echo in $((1 + 1)); exec cat) | cat -n\n", r"1\s+in 2")
send("first\n", r"2\s+first")
send("\x1a", r"\[1\]\+\s+Stopped", "ready> ")
send("bg; wait %1; echo waited $?\n", r"waited \d+", "ready> ")
send("fg\n", r"cat -n\r\n")
send("second\n", r"3\s+second")
send("\x03", "ready> ")
send("echo status $?; jobs; stty -echo; stty -a\n", r"status \d+", " -echo ", "ready> ")
send("exit 7\n", "exit")
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
