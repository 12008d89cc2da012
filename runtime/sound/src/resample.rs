//! Changing a voice's rate to the mixer's, by a windowed sinc.

use std::collections::VecDeque;
use std::f64::consts::PI;

use once_cell::sync::Lazy;

use crate::{RATE, Stereo};

/// How far the filter reaches to each side, in frames of the lower rate.
const REACH: usize = 16;
/// The table's entries for one such frame.
const STEPS: usize = 256;
/// As a part of half the lower rate. It leaves the filter room to fall before aliases begin.
const CUTOFF: f64 = 0.9;

/// One side of the filter, under a Blackman window.
static FILTER: Lazy<Vec<f32>> = Lazy::new(|| {
    let weight = |step: usize| {
        let angle = PI * step as f64 / STEPS as f64;
        let sinc = if step == 0 { CUTOFF } else { libm::sin(angle * CUTOFF) / angle };
        let edge = angle / REACH as f64;
        (sinc * (0.42 + 0.5 * libm::cos(edge) + 0.08 * libm::cos(2.0 * edge))) as f32
    };
    (0..=REACH * STEPS).map(weight).collect()
});

pub struct Resampler {
    rate: u32,
    /// How far the output is past the latest input frame, where [`RATE`] is a whole frame.
    phase: u32,
    /// The latest input frames, oldest first. The output is of the middle of them.
    history: VecDeque<Stereo>,
}

impl Resampler {
    pub fn new(rate: u32) -> Self {
        let mut resampler = Self { rate, phase: 0, history: VecDeque::new() };
        resampler.set_rate(rate);
        resampler
    }

    pub fn set_rate(&mut self, rate: u32) {
        let length = if rate == RATE { 1 } else { 2 * REACH * rate.div_ceil(RATE) as usize };
        let latest = self.history.iter().rev().copied().chain(std::iter::repeat([0.0; 2]));
        self.history = latest.take(length).collect::<Vec<_>>().into_iter().rev().collect();
        self.rate = rate;
    }

    /// How many output frames it takes to use this many input frames.
    pub fn outputs_for(&self, inputs: u64) -> u64 {
        let distance = (u128::from(inputs) * u128::from(RATE)).saturating_sub(self.phase.into());
        distance.div_ceil(self.rate.into()).try_into().unwrap_or(u64::MAX)
    }

    /// Moves on by some output frames, and says how many input frames that uses.
    pub fn skip(&mut self, outputs: u64) -> u64 {
        let distance = u128::from(self.phase) + u128::from(outputs) * u128::from(self.rate);
        self.phase = (distance % u128::from(RATE)) as u32;
        (distance / u128::from(RATE)) as u64
    }

    pub fn is_silent(&self) -> bool {
        self.history.iter().all(|frame| *frame == [0.0; 2])
    }

    pub fn next(&mut self, mut input: impl FnMut() -> Stereo) -> Stereo {
        self.phase += self.rate;
        while self.phase >= RATE {
            self.phase -= RATE;
            self.history.pop_front();
            self.history.push_back(input());
        }
        if self.rate == RATE { self.history[0] } else { self.interpolate() }
    }

    fn interpolate(&self) -> Stereo {
        // Going down, the filter is widened to cut off at the output's rate.
        let scale = (RATE as f32 / self.rate as f32).min(1.0);
        let middle = (self.history.len() / 2 - 1) as f32 + self.phase as f32 / RATE as f32;
        let (filter, mut sum) = (&**FILTER, [0.0; 2]);
        for (index, [left, right]) in self.history.iter().enumerate() {
            let step = (index as f32 - middle).abs() * scale * STEPS as f32;
            let whole = step as usize;
            if let Some(&[near, far]) = filter.get(whole..whole + 2) {
                let weight = (near + (far - near) * (step - whole as f32)) * scale;
                sum = [sum[0] + left * weight, sum[1] + right * weight];
            }
        }
        sum
    }
}
