"""Calls, objects, dictionaries, strings and generators, in about equal parts."""

from collections.abc import Iterator


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def numbers(count: int) -> Iterator[int]:
    seed = 1
    for _ in range(count):
        seed = seed * 48271 % 2147483647
        yield seed


class Ball:
    def __init__(self, height: float) -> None:
        self.height, self.speed, self.bounces = height, 0.0, 0

    def fall(self, time: float) -> None:
        self.speed -= 9.8 * time
        self.height += self.speed * time
        if self.height < 0:
            self.height, self.speed = -self.height, -self.speed
            self.bounces += 1


print(fibonacci(31))

counts: dict[str, int] = {}
for number in numbers(400_000):
    word = f"{number % 50_000:x}".replace("a", "o").upper()
    counts[word] = counts.get(word, 0) + 1
print(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:3])

balls = [Ball(1 + number % 100) for number in numbers(500)]
for _ in range(3000):
    for ball in balls:
        ball.fall(0.01)
print(sum(ball.bounces for ball in balls))

print(sum(a ^ b for a, b in zip(sorted(numbers(250_000)), numbers(250_000))))
