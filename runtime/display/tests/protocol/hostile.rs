//! Nothing that a client sends may panic the server or make it allocate without bound.

use fastrand::Rng;
use gex_display::{Button, Input, Notice};
use x11rb_protocol::protocol::shm;
use x11rb_protocol::protocol::xproto::*;

use crate::client::{Client, RANDR, SEGMENT_ID, SHM, encode};

#[test]
fn memory_is_limited_and_comes_back() {
    let mut client = Client::connect(1 << 20);
    let create = |client: &mut Client, size| {
        let (pid, drawable) = (client.new_id(), client.root);
        client.send(CreatePixmapRequest { depth: 24, pid, drawable, width: size, height: size });
        (pid, client.error_codes())
    };
    assert_eq!(create(&mut client, u16::MAX).1, [ALLOC_ERROR]);
    let (pixmap, errors) = create(&mut client, 400);
    assert!(errors.is_empty());
    assert_eq!(create(&mut client, 400).1, [ALLOC_ERROR]);
    client.send(FreePixmapRequest { pixmap });
    assert!(create(&mut client, 400).1.is_empty());
}

#[test]
fn a_client_that_asks_for_too_much_at_once_is_dropped() {
    let mut client = Client::new();
    let (window, kind) = (client.root, AtomEnum::STRING.into());
    let data = vec![0; 200_000].into();
    client.send(ChangePropertyRequest {
        window,
        property: kind,
        type_: kind,
        format: 8,
        data_len: 200_000,
        data,
        ..Default::default()
    });
    let get =
        GetPropertyRequest { window, property: kind, long_length: u32::MAX, ..Default::default() };
    client.write(&encode(get).repeat(400));
    assert!(matches!(client.notices[..], [Notice::Dropped(_)]));
}

#[test]
fn a_request_of_no_length_ends_the_connection() {
    let mut client = Client::new();
    client.write(&[NO_OPERATION_REQUEST, 0, 0, 0]);
    assert!(matches!(client.notices[..], [Notice::Dropped(_)]));
}

/// A client with one of each kind of resource, whose ids are the first that it may use.
fn furnished() -> (Client, Gcontext) {
    let mut client = Client::connect(1 << 18);
    let every_event = EventMask::from(0x01ff_ffffu32);
    let parent = client.window(client.root, [2, 2, 30, 20], every_event);
    client.window(parent, [5, 5, 40, 8], every_event);
    for depth in [1, 24] {
        let pid = client.new_id();
        client.send(CreatePixmapRequest { depth, pid, drawable: parent, width: 9, height: 7 });
    }
    let shmseg = client.new_id();
    client.send(shm::AttachRequest { shmseg, shmid: SEGMENT_ID, read_only: false });
    let gc = client.gc(CreateGCAux::new());
    (client, gc)
}

/// Bytes at random would fail the first check of every request, so most of these are plausible.
fn random_request(random: &mut Rng, client: &Client, gc: Gcontext) -> Vec<u8> {
    let id = |random: &mut Rng| match random.u8(..8) {
        0 => client.root + random.u32(..7),
        _ => client.first_id + random.u32(1..10),
    };
    let half = |random: &mut Rng| match random.u8(..8) {
        0 => random.choice([0x7fff, 0x8000, 0xffff, 0xfffb]).unwrap(),
        1..4 => random.choice([0, 1, 2, 8, 24, 0x218, 0x1800]).unwrap(),
        _ => random.u32(..40),
    };
    let opcode = match random.u8(..4) {
        0 => random.choice([1, 7, 8, 12, 18, 55, 56, 62, 72, SHM, RANDR]).unwrap(),
        _ => random.u8(..131),
    };
    let mut words: Vec<_> = (0..random.usize(..14))
        .map(|index| match (index, random.u8(..8)) {
            (0, 1..) | (1, 4..) | (_, 0) => id(random),
            (1 | 2, 1..4) => gc,
            (_, 1 | 2) => 1 << random.u8(..23),
            (_, 3) => half(random),
            _ => half(random) << 16 | half(random),
        })
        .collect();
    let detail = match opcode {
        RANDR => random.u8(..33),
        _ => random.choice([0, 0, 1, 2, 3, 4, 24]).unwrap(),
    };
    words.insert(0, u32::from_le_bytes([opcode, detail, words.len() as u8 + 1, 0]));
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn withstand(seeds: std::ops::Range<u64>) {
    let (mut requests, mut errors) = (0, 0);
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let (mut client, gc) = furnished();
        for _ in 0..400 {
            let request = random_request(&mut random, &client, gc);
            let (first, second) = request.split_at(random.usize(..request.len()));
            client.write(first);
            client.write(second);
            let inputs = [
                Input::ButtonDown(Button::Left),
                Input::ButtonUp(Button::Left),
                Input::KeyDown("a".parse().unwrap()),
                Input::KeyUp("a".parse().unwrap()),
                Input::MoveTo { x: random.i16(-9..50), y: random.i16(-9..50) },
                Input::Close,
            ];
            client.server.inject(random.choice(inputs).unwrap());
            requests += 1;
            errors += client.error_codes().len();
        }
        if let Some(frame) = client.server.frame() {
            assert_eq!(frame.rgb().len(), 3 * usize::from(frame.width) * usize::from(frame.height));
        }
        // Every request was whole, so the connection must still be in step.
        assert_eq!(client.atom("PRIMARY"), 1, "seed {seed}");
        client.server.disconnect(client.id);
        assert!(client.server.frame().is_none(), "seed {seed}");
    }
    assert!(
        errors < requests * 4 / 5,
        "only {} of {requests} requests were valid",
        requests - errors
    );
}

#[test]
fn random_requests_do_no_harm() {
    withstand(0..200);
}

#[test]
fn long_random_requests_do_no_harm() {
    withstand(200..20_000);
}
