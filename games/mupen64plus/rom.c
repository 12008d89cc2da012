// A Nintendo 64 program that computes, plays a tone and counts video interrupts. It prints through
// the IS-Viewer, a developer's cartridge that Mupen64Plus emulates.

typedef unsigned int word;

#define REGISTERS(address) ((volatile word *)(0xa0000000 | (address)))

#define INTERRUPT_MASK REGISTERS(0x0430000c)[0]
#define VIDEO REGISTERS(0x04400000)
#define AUDIO REGISTERS(0x04500000)
#define VIEWER REGISTERS(0x13ff0000)

enum { VIDEO_INTERRUPT_LINE = 3, VIDEO_LINES = 6 };
enum { AUDIO_ADDRESS, AUDIO_LENGTH, AUDIO_CONTROL, AUDIO_STATUS, AUDIO_PERIOD };
enum { VIEWER_LENGTH = 5, VIEWER_TEXT = 8 };
enum { ENABLE_VIDEO_INTERRUPT = 0x80, AUDIO_IS_FULL = 1 << 30 << 1, PHYSICAL = 0x1fffffff };
enum { SAMPLES_A_FRAME = 736, FRAMES = 60, SIEVE = 20000 };

volatile word frames;

static char line[64];
static word length;

static void put(const char *text) {
    while (*text) {
        line[length++] = *text++;
    }
}

static void put_number(word number) {
    if (number >= 10) {
        put_number(number / 10);
    }
    line[length++] = '0' + number % 10;
}

static void say(const char *text, word number) {
    length = 0;
    put(text);
    put_number(number);
    put("\n");
    for (word at = 0; at < length; at += 4) {
        const char *four = line + at;
        VIEWER[VIEWER_TEXT + at / 4] = four[0] << 24 | four[1] << 16 | four[2] << 8 | four[3];
    }
    VIEWER[VIEWER_LENGTH] = length;
}

static word count_primes(void) {
    static char is_composite[SIEVE];
    word count = 0;
    for (word number = 2; number < SIEVE; number++) {
        if (!is_composite[number]) {
            count++;
            for (word multiple = number * number; multiple < SIEVE; multiple += number) {
                is_composite[multiple] = 1;
            }
        }
    }
    return count;
}

// The recompiler leaves for each of these returns by changing a return address of its own.
static word fibonacci(word index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
}

static void play_for_a_second(void) {
    static _Alignas(8) word tone[SAMPLES_A_FRAME];
    for (word at = 0; at < SAMPLES_A_FRAME; at++) {
        tone[at] = at / 46 % 2 ? 0x20002000 : 0xe000e000;
    }
    AUDIO[AUDIO_PERIOD] = 1103; // 44.1 kHz
    AUDIO[AUDIO_CONTROL] = 1;
    VIDEO[VIDEO_INTERRUPT_LINE] = 2;
    VIDEO[VIDEO_LINES] = 525;
    INTERRUPT_MASK = ENABLE_VIDEO_INTERRUPT;
    __asm__ volatile("mtc0 %0, $12" : : "r"(0x401)); // takes the devices' interrupts

    for (word frame = 0; frame < FRAMES; frame++) {
        if (!(AUDIO[AUDIO_STATUS] & AUDIO_IS_FULL)) {
            AUDIO[AUDIO_ADDRESS] = (word)tone & PHYSICAL;
            AUDIO[AUDIO_LENGTH] = sizeof tone;
        }
        while (frames == frame) {
        }
    }
}

void main(void) {
    say("primes ", count_primes());
    say("fibonacci ", fibonacci(24));
    play_for_a_second();
    say("interrupts ", frames);
}
