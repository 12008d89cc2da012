//! What is drawn, and what counts as a frame.

use gex_display::Notice;
use x11rb_protocol::protocol::shm;
use x11rb_protocol::protocol::xproto::*;

use crate::client::{Client, SEGMENT_ID, encode};

/// A window, and a context that draws in white.
fn canvas(width: u16, height: u16) -> (Client, Drawable, Gcontext) {
    let mut client = Client::new();
    let window = client.window(client.root, [0, 0, width, height], EventMask::NO_EVENT);
    let gc = client.gc(CreateGCAux::new().foreground(0xff_ffff).background(0));
    (client, window, gc)
}

#[test]
fn a_shared_image_is_a_frame_of_rgb_pixels() {
    let (mut client, drawable, gc) = canvas(2, 1);
    let shmseg = client.new_id();
    client.send(shm::AttachRequest { shmseg, shmid: SEGMENT_ID, read_only: true });
    client.segment.0.borrow_mut()[16..24].copy_from_slice(&[3, 2, 1, 99, 6, 5, 4, 99]);
    client.send(shm::PutImageRequest {
        drawable,
        gc,
        total_width: 3,
        total_height: 2,
        src_x: 1,
        src_y: 1,
        src_width: 2,
        src_height: 1,
        depth: 24,
        format: ImageFormat::Z_PIXMAP.into(),
        shmseg,
        ..Default::default()
    });
    assert_eq!(client.notices, [Notice::Frame]);
    let frame = client.server.frame().unwrap();
    assert_eq!((frame.number, frame.rgb()), (1, vec![1, 2, 3, 4, 5, 6]));
}

#[test]
fn an_image_that_xlib_cuts_into_bands_is_one_frame() {
    let (mut client, drawable, gc) = canvas(640, 220);
    for (dst_y, height) in [(0, 102), (102, 102), (204, 16)] {
        let (format, data) = (ImageFormat::Z_PIXMAP, vec![1; 640 * 4 * height as usize].into());
        client.send(PutImageRequest {
            format,
            drawable,
            gc,
            width: 640,
            height,
            dst_y,
            depth: 24,
            data,
            ..Default::default()
        });
    }
    assert_eq!(client.notices, [Notice::Frame]);
    assert!(client.server.frame().unwrap().rgb().iter().all(|&channel| channel == 1));
}

#[test]
fn shapes_sent_together_are_one_frame() {
    let (mut client, drawable, gc) = canvas(12, 5);
    let rectangles = vec![Rectangle { x: -1, y: 0, width: 3, height: 3 }].into();
    let segments = vec![Segment { x1: 3, y1: 4, x2: 5, y2: 2 }].into();
    let points = [(7, 0), (11, 0), (11, 4)].map(|(x, y)| Point { x, y }).to_vec().into();
    let requests = [
        encode(PolyRectangleRequest { drawable, gc, rectangles }),
        encode(PolySegmentRequest { drawable, gc, segments }),
        encode(FillPolyRequest { drawable, gc, points, ..Default::default() }),
    ];
    client.write(&requests.concat());
    assert_eq!(client.notices, [Notice::Frame]);
    let expected = ["###....####.", "..#.....###.", "..#..#...##.", "###.#.....#.", "...#........"];
    assert_eq!(client.picture(), expected);
}

#[test]
fn a_frame_shows_child_windows_on_top() {
    let (mut client, parent, gc) = canvas(4, 2);
    client.window(parent, [2, 1, 9, 9], EventMask::NO_EVENT);
    let rectangles = vec![Rectangle { x: 0, y: 0, width: 9, height: 9 }].into();
    client.send(PolyFillRectangleRequest { drawable: parent, gc, rectangles });
    assert_eq!(client.picture(), ["####", "##.."]);
}

#[test]
fn a_clip_mask_outlives_its_pixmap_and_xor_undoes_itself() {
    let (mut client, drawable, gc) = canvas(5, 1);
    let pid = client.new_id();
    client.send(CreatePixmapRequest { depth: 1, pid, drawable, width: 4, height: 1 });
    let (format, data) = (ImageFormat::XY_BITMAP, vec![0b1101, 0, 0, 0].into());
    client.send(PutImageRequest {
        format,
        drawable: pid,
        gc,
        width: 4,
        height: 1,
        depth: 1,
        data,
        ..Default::default()
    });
    let gc = client.gc(CreateGCAux::new().foreground(0xff).function(GX::XOR).clip_mask(pid));
    client.send(FreePixmapRequest { pixmap: pid });
    for expected in ["#.##.", "....."] {
        let rectangles = vec![Rectangle { x: 0, y: 0, width: 5, height: 1 }].into();
        client.send(PolyFillRectangleRequest { drawable, gc, rectangles });
        assert_eq!(client.picture(), [expected]);
    }
}
