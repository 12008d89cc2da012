//! What libpulse would never send. The tests of the `gex` command run libpulse itself.

use std::time::Duration;

use gex_sound::Mixer;
use gex_sound::pulse::{Client, Malformed};

const COMMAND: u32 = u32::MAX;

fn packet(channel: u32, offset: i64, flags: u32, body: &[u8]) -> Vec<u8> {
    let words = [body.len() as u32, channel, (offset >> 32) as u32, offset as u32, flags];
    [words.map(u32::to_be_bytes).as_flattened(), body].concat()
}

fn numbers(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| [&b"L"[..], &value.to_be_bytes()].concat()).collect()
}

fn command(number: u32, arguments: &[u8]) -> Vec<u8> {
    packet(COMMAND, 0, 0, &[&numbers(&[number, 7]), arguments].concat())
}

fn create(rate: u32, [capacity, target, threshold, request]: [u32; 4]) -> Vec<u8> {
    let parts: [&[u8]; 9] = [
        b"a\x03\x02",
        &rate.to_be_bytes(),
        b"m\x02\x01\x02",
        &numbers(&[u32::MAX]),
        b"N",
        &numbers(&[capacity]),
        b"0",
        &numbers(&[target, threshold, request, 0]),
        b"v\x01\0\x01\0\x00000000000PN1000000B\0",
    ];
    command(3, &parts.concat())
}

/// The error code of the answer, if it is an error.
fn refusal(client: &mut Client, mixer: &mut Mixer, bytes: &[u8]) -> Option<u8> {
    client.receive(mixer, Duration::ZERO, bytes).unwrap();
    let answer = client.take_output();
    answer[20..].starts_with(&numbers(&[0, 7])).then(|| answer[answer.len() - 1])
}

#[test]
fn what_cannot_be_done_is_refused_by_its_code() {
    let (client, mixer) = (&mut Client::default(), &mut Mixer::default());
    assert_eq!(refusal(client, mixer, &command(8, &numbers(&[20]))), Some(17));
    assert_eq!(refusal(client, mixer, &command(51, &[])), Some(19));
    assert_eq!(refusal(client, mixer, &command(12, &numbers(&[0]))), Some(5));
    assert_eq!(refusal(client, mixer, &create(1, [u32::MAX; 4])), Some(3));
    let stream = create(44_100, [u32::MAX; 4]);
    (0..Mixer::MOST_VOICES).for_each(|_| assert_eq!(refusal(client, mixer, &stream), None));
    assert_eq!(refusal(client, mixer, &stream), Some(18));
    client.disconnect(mixer);
    assert_eq!(refusal(&mut Client::default(), mixer, &stream), None);
}

#[test]
fn a_packet_that_is_too_long_or_in_shared_memory_ends_the_connection_at_its_header() {
    let too_long = [17 << 20, 0, 0, 0, 0].map(u32::to_be_bytes).concat();
    for bytes in [too_long, packet(0, 0, 1 << 31, &[]), command(3, b"a")] {
        let outcome = Client::default().receive(&mut Mixer::default(), Duration::ZERO, &bytes);
        assert_eq!(outcome, Err(Malformed));
    }
}

#[test]
fn wild_commands_neither_panic_nor_ask_for_a_moment_that_has_passed() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut answered = 0;
    for _ in 0..200 {
        let (mut client, mut mixer, mut now) =
            (Client::default(), Mixer::default(), Duration::ZERO);
        for step in 0..60 {
            let mut number = || [0, 0, 1, 3, 4096, 44_100, 1 << 31, u32::MAX][random.usize(..8)];
            let sizes = [number(), number(), number(), number()];
            let mut bytes = match if step == 0 { 0 } else { random.u8(..8) } {
                0 => create(random.u32(4_000..=384_000), sizes),
                1..=3 => {
                    let offset = [0, 0, -5, 4000, i64::MIN, i64::MAX][random.usize(..6)];
                    packet(0, offset, random.u32(..4), &vec![0x55; random.usize(..3000)])
                }
                4 => command(41, &[&numbers(&[0])[..], &[b'0' + random.u8(..2)]].concat()),
                _ => {
                    let number = [12, 29, 42, 43, 60, 72, 74][random.usize(..7)];
                    command(number, &[numbers(&[0]), numbers(&sizes)].concat())
                }
            };
            if random.u8(..20) == 0 {
                let index = random.usize(..bytes.len());
                bytes[index] = random.u8(..);
            }
            if client.receive(&mut mixer, now, &bytes).is_err() {
                break;
            }
            assert!(client.update(&mut mixer).is_none_or(|moment| moment > now));
            answered += client.take_output().len().min(1);
            now += Duration::from_micros(random.u64(..3000));
            mixer.advance(now);
        }
    }
    assert!(answered > 2000, "only {answered} got as far as an answer");
}
