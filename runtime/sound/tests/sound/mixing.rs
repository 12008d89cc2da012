use std::f64::consts::TAU;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gex_sound::{Encoding, Format, Mixer, Order, Placement, RATE, Sample, Speaker, Voice, VoiceId};

#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<Sample>>>);

impl Speaker for Heard {
    fn play(&mut self, position: u64, samples: &[Sample]) {
        let mut heard = self.0.lock().unwrap();
        heard.resize(position as usize, [0; 2]);
        heard.extend(samples);
    }
}

impl Heard {
    fn left(&self) -> Vec<i16> {
        self.0.lock().unwrap().iter().map(|sample| sample[0]).collect()
    }
}

fn playing(encoding: Encoding, rate: u32, bytes: &[u8]) -> (Mixer, VoiceId, Heard) {
    let (mut mixer, heard) = (Mixer::default(), Heard::default());
    mixer.connect(Box::new(heard.clone()));
    let id =
        mixer.add(Voice::new(Format { encoding, channels: Placement::usual(1), rate })).unwrap();
    mixer[id].write(bytes);
    mixer[id].is_playing = true;
    (mixer, id, heard)
}

/// A second of it, at half of full scale.
fn tone(hertz: f64, rate: u32) -> (Mixer, VoiceId, Heard) {
    let level = |index| (0.5 * (TAU * hertz * f64::from(index) / f64::from(rate)).sin()) as f32;
    let bytes: Vec<_> = (0..rate).map(level).flat_map(f32::to_le_bytes).collect();
    playing(Encoding::F32(Order::Little), rate, &bytes)
}

/// The level of that tone in the middle of its second, and of all else there, in decibels of its own.
fn levels_after_resampling(hertz: f64, rate: u32) -> [f64; 2] {
    let (mut mixer, _, heard) = tone(hertz, rate);
    mixer.advance(Duration::from_secs(1));
    let middle = &heard.left()[RATE as usize / 4..][..RATE as usize / 2];
    let mean = |value: &dyn Fn(f64, f64) -> f64| {
        let angle = |index| TAU * hertz * f64::from(index) / f64::from(RATE);
        let values =
            middle.iter().zip(0..).map(|(it, at)| value(f64::from(*it) / 16384.0, angle(at)));
        2.0 * values.sum::<f64>() / middle.len() as f64
    };
    let [sine, cosine] = [f64::sin, f64::cos].map(|wave| mean(&|level, angle| level * wave(angle)));
    let rest = mean(&|level, angle| (level - sine * angle.sin() - cosine * angle.cos()).powi(2));
    [sine * sine + cosine * cosine, rest].map(|power| 10.0 * power.log10())
}

#[test]
fn a_tone_keeps_its_pitch_and_level_at_any_rate() {
    for rate in [4_000, 8_000, 11_025, 22_050, 44_100, 48_000, 88_200, 96_000, 384_000] {
        for hertz in [100, rate.min(RATE) / 3 / 2 * 2] {
            let [tone, rest] = levels_after_resampling(hertz.into(), rate);
            assert!(tone.abs() < 0.1 && rest < -70.0, "{hertz} Hz at {rate}: {tone} and {rest} dB");
        }
    }
}

#[test]
fn what_the_output_cannot_carry_does_not_fold_back() {
    let [folded, rest] = levels_after_resampling(30_000.0, 96_000);
    assert!(folded < -70.0 && rest < -70.0, "{folded} and {rest} dB");
}

#[test]
fn each_encoding_is_read() {
    use {Encoding::*, Order::*};
    let cases: [(_, &[u8], &[i16]); 11] = [
        (U8, &[0, 0x80, 0xff], &[-32768, 0, 32512]),
        // As Python's audioop decodes them.
        (ALaw, &[0xd5, 0x55, 0xaa, 0x2a, 0x93], &[8, -8, 32256, -32256, 2880]),
        (MuLaw, &[0xff, 0xfe, 0x80, 0x00, 0x93], &[0, 8, 32124, -32124, 14460]),
        (S16(Little), &[0x34, 0x92], &[-0x6dcc]),
        (S16(Big), &[0x12, 0x34], &[0x1234]),
        (S24(Little), &[0xc0, 0x34, 0x12], &[0x1235]),
        (S24(Big), &[0xff, 0xfe, 0x00], &[-2]),
        (S24In32(Little), &[0, 0xfe, 0xff, 0], &[-2]),
        (S24In32(Big), &[0x77, 0x12, 0x34, 0], &[0x1234]),
        (S32(Big), &[0x12, 0x34, 0, 0], &[0x1234]),
        (
            F32(Big),
            &[-0.25, f32::NAN, f32::INFINITY].map(f32::to_be_bytes).concat(),
            &[-8192, 0, 32767],
        ),
    ];
    for (encoding, bytes, expected) in cases {
        let (mut mixer, _, heard) = playing(encoding, RATE, bytes);
        mixer.advance(Duration::from_secs(1));
        assert_eq!(&heard.left()[..expected.len()], expected, "{encoding:?}");
    }
}

#[test]
fn nothing_depends_on_how_often_the_mixer_is_asked() {
    let mut random = fastrand::Rng::with_seed(1);
    for (rate, margin) in [(44_100, Some(0)), (96_000, Some(100)), (11_025, None)] {
        let [seldom, often] = [0, 200].map(|looks| {
            let (mut mixer, id, heard) = tone(440.0, rate);
            mixer[id].margin = margin;
            for end in [1_500_000, 1_600_000] {
                let mut moments: Vec<_> = (0..looks).map(|_| random.u64(..end)).collect();
                moments.sort();
                moments
                    .into_iter()
                    .chain([end])
                    .for_each(|it| mixer.advance(Duration::from_micros(it)));
                let read = mixer[id].read_position();
                mixer[id].seek(read);
                mixer[id].write(&0.5f32.to_le_bytes().repeat(100));
                mixer[id].is_playing = true;
            }
            let mut left = heard.left();
            left.truncate(left.iter().rposition(|level| *level != 0).unwrap());
            (mixer[id].read_position(), left)
        });
        assert!(seldom == often, "at {rate}");
    }
}

#[test]
fn a_position_is_reached_at_its_moment_and_no_sooner() {
    for rate in [8_000, 44_100, 48_000, 192_000] {
        let (mut mixer, id, _) = tone(440.0, rate);
        for position in [1, 1000, 4097] {
            let moment = mixer.moment_of(id, position).unwrap();
            mixer.advance(moment - Duration::from_nanos(1));
            assert!(mixer[id].read_position() < position);
            mixer.advance(moment);
            assert!(mixer[id].read_position() >= position);
        }
        assert_eq!(mixer.moment_of(id, i64::MAX), Some(Duration::from_secs(1)));
    }
}

#[test]
fn a_century_of_silence_takes_no_time() {
    const SECONDS: u64 = 100 * 365 * 86_400;
    let (mut mixer, id, heard) = tone(440.0, 44_100);
    mixer[id].margin = None;
    mixer.advance(Duration::from_secs(SECONDS));
    assert_eq!(mixer[id].read_position(), SECONDS as i64 * 44_100);
    assert!(heard.left().len() < 2 * RATE as usize);
}
