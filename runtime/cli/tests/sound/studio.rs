//! A project whose scenarios play sounds, and ways to listen to them.

use std::f64::consts::TAU;
use std::fs;
use std::ops::Deref;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use crate::guest;
use crate::project::Project;

pub type Sample = [i16; 2];

/// The pitch of the left channel and of the right.
pub const PITCHES: [f64; 2] = [440.0, 1000.0];
pub const SECONDS: f64 = 0.5;

/// A channel of the chord, at a quarter of full scale.
fn level(channel: usize, frame: usize, rate: u32) -> f64 {
    0.25 * (TAU * PITCHES[channel % 2] * frame as f64 / f64::from(rate)).cos()
}

/// The chord, in the mixer's own format.
pub fn chord() -> Vec<Sample> {
    let frame = |frame| [0, 1].map(|side| (level(side, frame, 48_000) * 32768.0) as i16);
    (0..(48_000.0 * SECONDS) as usize).map(frame).collect()
}

/// How loud each pitch is in each channel, in hundredths of the chord's level, near the start.
pub fn loudness(sound: &[Sample]) -> [[u32; 2]; 2] {
    let part = &sound[4800..][..9600];
    let amplitude = |side: usize, hertz: f64| {
        let [sine, cosine] = [f64::sin, f64::cos].map(|wave| {
            let term = |(it, at): (&Sample, u32)| {
                f64::from(it[side]) * wave(TAU * hertz * f64::from(at) / 48e3)
            };
            part.iter().zip(0..).map(term).sum::<f64>()
        });
        (sine.hypot(cosine) * 2.0 / part.len() as f64 / 81.92).round() as u32
    };
    [0, 1].map(|side| PITCHES.map(|hertz| amplitude(side, hertz)))
}

pub fn without_silence_around(sound: &[Sample]) -> &[Sample] {
    let sounds = |sample: &Sample| *sample != [0; 2];
    let start = sound.iter().position(sounds).expect("all is silent");
    &sound[start..=sound.iter().rposition(sounds).unwrap()]
}

pub struct Studio(Project);

impl Deref for Studio {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Studio {
    /// Its folder `home` has `chord.wav` and `chord.raw`.
    pub fn new() -> Self {
        let studio = Self(Project::empty());
        fs::create_dir(studio.path("home")).unwrap();
        let raw: Vec<_> = chord().as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        fs::write(studio.path("home/chord.raw"), raw).unwrap();
        studio.add_wav("chord.wav", 48_000, 2, 16);
        studio
    }

    /// The chord in another format. With 32 bits it is in floats.
    pub fn add_wav(&self, name: &str, sample_rate: u32, channels: u16, bits_per_sample: u16) {
        let sample_format =
            if bits_per_sample == 32 { SampleFormat::Float } else { SampleFormat::Int };
        let spec = WavSpec { channels, sample_rate, bits_per_sample, sample_format };
        let mut file = WavWriter::create(self.path("home").join(name), spec).unwrap();
        for frame in 0..(f64::from(sample_rate) * SECONDS) as usize {
            for level in (0..channels.into()).map(|channel| level(channel, frame, sample_rate)) {
                match sample_format {
                    SampleFormat::Float => file.write_sample(level as f32),
                    SampleFormat::Int => {
                        file.write_sample((level * f64::from(1 << (bits_per_sample - 1))) as i32)
                    }
                }
                .unwrap();
            }
        }
        file.finalize().unwrap();
    }

    pub fn add_program(&self, name: &str, soname: &str) {
        guest::compile(&format!("sound/sources/{name}.c"), soname, &self.path("home").join(name));
    }

    /// A scenario for a shell's command, which starts in a copy of `home`.
    pub fn add_scenario(&self, name: &str, command: &str) {
        let keys = "version: 1\nroot: sound-root\nhome: home\ntime_limit: 300\nexit: 0";
        let checkpoint = "checkpoints: [{ name: all, at: exit, sound: true }]";
        let yaml = format!("{keys}\ncommand: [dash, -ec, {command:?}]\n{checkpoint}\n");
        self.write(&format!("games/{name}/scenario.yaml"), &yaml);
        let home = self.path(&format!("games/{name}/home"));
        fs::create_dir_all(&home).unwrap();
        for file in fs::read_dir(self.path("home")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), home.join(file.file_name())).unwrap();
        }
    }

    /// Plays each command as a scenario that is named by its index.
    pub fn play_all(&self, commands: impl IntoIterator<Item = &'static str>) {
        for (index, command) in commands.into_iter().enumerate() {
            self.add_scenario(&index.to_string(), command);
        }
        self.passes("test --accept", &[]);
    }

    pub fn recording(&self, run: impl std::fmt::Display) -> Vec<Sample> {
        let file = WavReader::open(self.path(&format!("target/runs/{run}/sound.wav"))).unwrap();
        let WavSpec { channels: 2, sample_rate: 48_000, .. } = file.spec() else { panic!() };
        file.into_samples().map(Result::unwrap).collect::<Vec<i16>>().as_chunks().0.into()
    }

    /// The guest's time at the end of a run.
    pub fn seconds(&self, run: usize) -> f64 {
        let log = self.read(&format!("target/runs/{run}/timed-log.txt"));
        log.lines().last().unwrap()[1..].split(']').next().unwrap().trim().parse().unwrap()
    }
}
