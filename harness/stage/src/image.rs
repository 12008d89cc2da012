//! Frames as PNG files, and how two of them differ.

use std::io::Cursor;

use anyhow::{Result, ensure};
use gex_display::Frame;

#[derive(PartialEq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    rgb: Vec<u8>,
}

impl Image {
    pub fn of(frame: &Frame) -> Self {
        Self { width: frame.width.into(), height: frame.height.into(), rgb: frame.rgb() }
    }

    /// The readback hash.
    pub fn hash(&self) -> String {
        crate::hash_bytes(&self.rgb)
    }

    /// Reads any PNG, since an optimiser or an editor may have saved a reference image anew.
    pub fn from_png(bytes: &[u8]) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let size = reader.output_buffer_size().unwrap_or(usize::MAX);
        ensure!(size <= 1 << 28, "it is too large");
        let mut samples = vec![0; size];
        let info = reader.next_frame(&mut samples)?;
        let pixels = samples.chunks(info.color_type.samples());
        let rgb =
            pixels.flat_map(|it| if let [r, g, b, ..] = *it { [r, g, b] } else { [it[0]; 3] });
        Ok(Self { width: info.width, height: info.height, rgb: rgb.collect() })
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.encode(png::Compression::Balanced)
    }

    pub(crate) fn encode(&self, compression: png::Compression) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(compression);
        encoder.write_header()?.write_image_data(&self.rgb)?;
        Ok(bytes)
    }

    /// Counts the pixels outside `masks` in which a channel differs by more than `allowed`, and
    /// draws them in magenta on a faded copy. Gives nothing if the sizes differ.
    pub fn difference(&self, other: &Self, masks: &[[u32; 4]], allowed: u8) -> Option<(u64, Self)> {
        self.mark(other, masks, |x, y| {
            self.pixel(x, y).iter().zip(other.pixel(x, y)).any(|(a, b)| a.abs_diff(b) > allowed)
        })
    }

    /// The same for two renderers, which may put an edge a pixel apart. A pixel differs only if one
    /// image's is beyond all that the other has there and next to it.
    pub fn loose_difference(
        &self,
        other: &Self,
        masks: &[[u32; 4]],
        allowed: u8,
    ) -> Option<(u64, Self)> {
        let stands_out = |one: &Self, among: &Self, x: u32, y: u32| {
            let near = |at: u32, size: u32| at.saturating_sub(1)..(at + 2).min(size);
            let around = near(y, one.height)
                .flat_map(|y| near(x, one.width).map(move |x| among.pixel(x, y)));
            one.pixel(x, y).into_iter().enumerate().any(|(channel, value)| {
                let mut around = around.clone().map(|pixel| pixel[channel]);
                around.clone().all(|it| it.saturating_sub(value) > allowed)
                    || around.all(|it| value.saturating_sub(it) > allowed)
            })
        };
        self.mark(other, masks, |x, y| {
            stands_out(self, other, x, y) || stands_out(other, self, x, y)
        })
    }

    fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        self.rgb.as_chunks().0[y as usize * self.width as usize + x as usize]
    }

    fn mark(
        &self,
        other: &Self,
        masks: &[[u32; 4]],
        differs: impl Fn(u32, u32) -> bool,
    ) -> Option<(u64, Self)> {
        const DIFFERENT: [u8; 3] = [255, 0, 255];
        const MASKED: [u8; 3] = [0, 64, 128];
        ((self.width, self.height) == (other.width, other.height)).then_some(())?;
        let mut count = 0;
        let rgb =
            self.rgb.as_chunks::<3>().0.iter().zip(0..).flat_map(|(ours, index): (_, u32)| {
                let (x, y) = (index % self.width, index / self.width);
                let covers = |&[left, top, width, height]: &[u32; 4]| {
                    x.checked_sub(left).is_some_and(|it| it < width)
                        && y.checked_sub(top).is_some_and(|it| it < height)
                };
                if masks.iter().any(covers) {
                    MASKED
                } else if differs(x, y) {
                    count += 1;
                    DIFFERENT
                } else {
                    ours.map(|channel| channel / 3)
                }
            });
        let image = Self { rgb: rgb.collect(), ..*self };
        Some((count, image))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_and_the_tolerance_decide_which_pixels_count() {
        let black = Image { width: 2, height: 2, rgb: vec![0; 12] };
        let speckled = Image { rgb: vec![0, 0, 0, 0, 9, 0, 0, 0, 3, 200, 0, 0], ..black };
        let count = |masks: &[_], allowed| black.difference(&speckled, masks, allowed).unwrap().0;
        assert_eq!([count(&[], 0), count(&[], 3), count(&[], 9)], [3, 2, 1]);
        assert_eq!([count(&[[1, 1, 1, 1]], 0), count(&[[1, 0, 1, u32::MAX]], 0)], [2, 1]);
        assert!(black.difference(&Image { width: 4, height: 1, ..speckled }, &[], 255).is_none());
    }

    #[test]
    fn an_edge_may_move_by_a_pixel_but_a_thin_line_may_not_go() {
        let row =
            |greys: [u8; 6]| Image { width: 6, height: 1, rgb: greys.map(|it| [it; 3]).concat() };
        let count = |a, b| row(a).loose_difference(&row(b), &[], 8).unwrap().0;
        assert_eq!(count([0, 0, 99, 99, 99, 99], [0, 0, 0, 99, 99, 105]), 0);
        assert_eq!(count([0, 0, 99, 99, 99, 99], [0, 0, 0, 0, 99, 99]), 2);
        assert_eq!(
            [count([0, 0, 99, 0, 0, 0], [0; 6]), count([0; 6], [0, 0, 99, 0, 0, 0])],
            [1, 1]
        );
    }
}
