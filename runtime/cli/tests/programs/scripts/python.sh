python3 - <<'END'
import asyncio, concurrent.futures, ctypes, hashlib, math, multiprocessing, signal, subprocess, threading

total, lock = 0, threading.Lock()

def count(_):
    global total
    for number in range(5000):
        with lock:
            total += number

with concurrent.futures.ThreadPoolExecutor(4) as pool:
    list(pool.map(count, range(8)))
print(total, hashlib.sha256(str(math.factorial(500)).encode()).hexdigest(), math.erf(0.5))

print(subprocess.run("tr a-z A-Z; exit 3", shell=True, input=b"piped", capture_output=True))
with subprocess.Popen(["sleep", "100"]) as sleeper:
    sleeper.send_signal(signal.SIGTERM)
print(sleeper.returncode)

libc, numbers = ctypes.CDLL(None), (ctypes.c_int * 6)(5, 1, 4, 2, 6, 3)
pointer = ctypes.POINTER(ctypes.c_int)
libc.qsort(numbers, 6, 4, ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda a, b: a[0] - b[0]))
libc.strtold.restype = ctypes.c_longdouble
print(list(numbers), libc.strtold(b"1.25e3", None))

shared, queue = multiprocessing.Value("i", 0), multiprocessing.Queue()

def work(number):
    with shared.get_lock():
        shared.value += number
    queue.put(number * number)

workers = [multiprocessing.get_context("fork").Process(target=work, args=(n,)) for n in (1, 2, 3)]
for worker in workers:
    worker.start()
print(sorted(queue.get() for _ in workers), [worker.join() for worker in workers], shared.value)

async def talk():
    async def answer(reader, writer):
        writer.write((await reader.readline()).upper())
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(b"echo\n")
        print(await reader.read())

asyncio.run(talk())
END
