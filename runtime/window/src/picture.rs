//! A frame, and where it goes in a window of another size: as large as fits, in the middle.

use gex_display::Frame;

pub struct Picture {
    pub size: [u16; 2],
    rgb: Vec<u8>,
}

impl Picture {
    pub fn of(frame: &Frame) -> Self {
        Self { size: [frame.width, frame.height], rgb: frame.rgb() }
    }

    /// Which column and which row of the picture is at a place in the window. Beside the picture,
    /// they are out of its range.
    fn sources(&self, window: [u16; 2]) -> [impl Fn(i64) -> i64; 2] {
        let ([width, height], [across, down]) = (self.size.map(i64::from), window.map(i64::from));
        // This many of the picture's pixels take up that many of the window's.
        let (own, shown) =
            if across * height <= down * width { (width, across) } else { (height, down) };
        [(width, across), (height, down)].map(|(length, room)| {
            let margin = (room - length * shown / own) / 2;
            move |at: i64| ((at - margin) * own).div_euclid(shown)
        })
    }

    /// The pixel that is nearest to a place in the window.
    pub fn pixel_at(&self, window: [u16; 2], place: [i16; 2]) -> [i16; 2] {
        let sources = self.sources(window);
        [0, 1].map(|axis| {
            let last = (self.size[axis] - 1).min(i16::MAX as u16);
            sources[axis](place[axis].into()).clamp(0, last.into()) as i16
        })
    }

    /// All of the window's pixels, each as blue, green, red and a spare byte.
    pub fn fitted(&self, window: [u16; 2]) -> Vec<u8> {
        let index = |source: i64| usize::try_from(source).unwrap_or(usize::MAX);
        let [column_at, row_at] = self.sources(window);
        let columns: Vec<_> = (0..window[0].into()).map(|x| index(column_at(x))).collect();
        let rows: Vec<_> = self.rgb.as_chunks::<3>().0.chunks(self.size[0].into()).collect();
        let mut pixels = Vec::with_capacity(columns.len() * usize::from(window[1]));
        for y in 0..window[1].into() {
            let row = rows.get(index(row_at(y))).copied().unwrap_or_default();
            let pixel = |x: &usize| row.get(*x).map_or([0; 4], |&[r, g, b]| [b, g, r, 0]);
            pixels.extend(columns.iter().map(pixel));
        }
        pixels.into_flattened()
    }
}
