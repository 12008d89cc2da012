//! Moving images to and from the server, over the socket or through shared memory.

use x11rb_protocol::protocol::shm;
use x11rb_protocol::protocol::xproto::{
    Drawable, GetImageReply, GetImageRequest, ImageFormat, PutImageRequest,
};

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::paint::Painter;
use crate::server::{Damage, Resource, Server, SharedMemory};
use crate::setup::{SHM, VISUAL};

/// The most image data that Xlib puts in one request, even with BIG-REQUESTS.
const XLIB_BAND_BYTES: usize = u16::MAX as usize * 4 - 24;

/// Enough to spread the cost of a read from a segment, and few enough to stay in the cache.
const ROWS_PER_READ: usize = 32;

/// How an image's rows are laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Words,
    Bits,
    /// Bits that choose between the context's foreground and background.
    TwoTone,
}

impl Layout {
    fn of(format: ImageFormat, depth: u8, drawable_depth: u8) -> Result<Self> {
        let expected_depth = if format == ImageFormat::XY_BITMAP { 1 } else { drawable_depth };
        require(depth == expected_depth && drawable_depth > 0, Error::Match)?;
        match (format, depth) {
            (ImageFormat::XY_BITMAP, _) => Ok(Self::TwoTone),
            (_, 1) => Ok(Self::Bits),
            (ImageFormat::Z_PIXMAP, _) => Ok(Self::Words),
            _ => Err(Error::Implementation),
        }
    }

    fn stride(self, width: usize) -> usize {
        4 * if self == Self::Words { width } else { width.div_ceil(32) }
    }

    /// Draws `pixels.len()` pixels of a row of bytes, from column `first`, decoding them there.
    fn draw(self, painter: &mut Painter, at: Point, row: &[u8], first: usize, pixels: &mut [u32]) {
        if self == Self::Words {
            for (pixel, bytes) in pixels.iter_mut().zip(&row.as_chunks().0[first..]) {
                *pixel = u32::from_le_bytes(*bytes);
            }
        } else {
            for (pixel, x) in pixels.iter_mut().zip(first..) {
                let is_set = row[x / 8] >> (x % 8) & 1 != 0;
                *pixel =
                    if self == Self::Bits { is_set.into() } else { painter.gc.two_tone(is_set) };
            }
        }
        painter.row(at, pixels);
    }

    fn encode(self, pixels: &[u32], plane_mask: u32, bytes: &mut Vec<u8>) {
        if self == Self::Words {
            return bytes
                .extend(pixels.iter().flat_map(|pixel| (pixel & plane_mask).to_le_bytes()));
        }
        for bits in pixels.chunks(32) {
            let word = bits.iter().rev().fold(0, |word, bit| word << 1 | bit & plane_mask & 1);
            bytes.extend(u32::to_le_bytes(word));
        }
    }
}

impl Server {
    pub(super) fn put_image(&mut self, request: &PutImageRequest) -> Result {
        let mut painter = self.painter(request.drawable, request.gc)?;
        let layout = Layout::of(request.format, request.depth, painter.surface.depth)?;
        let area = Rect::new(request.dst_x, request.dst_y, request.width, request.height);
        let first = usize::from(request.left_pad);
        let stride = layout.stride(first + usize::from(area.width));
        let size = stride * usize::from(area.height);
        require(request.data.len() >= size, Error::Length)?;

        let mut pixels = vec![0; area.width.into()];
        for (row, y) in request.data.chunks(stride.max(1)).zip(area.rows()).filter(|_| stride > 0) {
            layout.draw(&mut painter, Point::new(area.origin.x, y), row, first, &mut pixels);
        }
        // Xlib cuts a large image into full bands and a remainder. They make one frame.
        let is_full_band = size <= XLIB_BAND_BYTES && size + stride > XLIB_BAND_BYTES;
        if !is_full_band || area.rows().end >= painter.surface.bounds().rows().end {
            self.mark(request.drawable, Damage::Presented);
        }
        Ok(())
    }

    pub(super) fn get_image(&mut self, request: &GetImageRequest) -> Result {
        let area = Rect::new(request.x, request.y, request.width, request.height);
        let (depth, data) =
            self.read_image(request.drawable, area, request.format, request.plane_mask)?;
        self.reply(GetImageReply { depth, sequence: 0, visual: VISUAL, data })
    }

    fn read_image(
        &self,
        id: Drawable,
        area: Rect,
        format: ImageFormat,
        plane_mask: u32,
    ) -> Result<(u8, Vec<u8>)> {
        let surface = self.surface(id)?;
        let layout = Layout::of(format, surface.depth, surface.depth)?;
        let window = self.windows.get(id).ok();
        let bounds = window.map_or(surface.bounds(), |window| window.area.at(Point::default()));
        require(area.area() > 0 && area.intersect(bounds) == area, Error::Match)?;
        let _scratch = self.budget.lease(2 * area.area() * size_of::<u32>())?;

        let mut bytes = Vec::new();
        let mut encode = |row: &[u32]| layout.encode(row, plane_mask, &mut bytes);
        match window {
            Some(_) => self.windows.compose(id, area).chunks(area.width.into()).for_each(encode),
            None => area.rows().for_each(|y| encode(surface.span(y, area.columns()))),
        }
        Ok((surface.depth, bytes))
    }

    pub(super) fn attach_segment(
        &mut self,
        request: &shm::AttachRequest,
        memory: &dyn SharedMemory,
    ) -> Result {
        let &shm::AttachRequest { shmseg, shmid: id, read_only } = request;
        require(memory.exists(id), Error::Access)?;
        self.add_resource(shmseg, Resource::Segment { id, read_only })
    }

    fn segment(&self, shmseg: shm::Seg, to_write: bool) -> Result<u32> {
        let Some(&Resource::Segment { id, read_only }) = self.resource(shmseg) else {
            return Err(Error::Segment(shmseg));
        };
        require(!(to_write && read_only), Error::Access).map(|()| id)
    }

    pub(super) fn put_shared_image(
        &mut self,
        request: &shm::PutImageRequest,
        memory: &dyn SharedMemory,
    ) -> Result {
        let &shm::PutImageRequest { drawable, shmseg, offset, .. } = request;
        let segment = self.segment(shmseg, false)?;
        let mut painter = self.painter(drawable, request.gc)?;
        let layout = Layout::of(request.format.into(), request.depth, painter.surface.depth)?;
        let image = Rect::new(0, 0, request.total_width, request.total_height);
        let source = Rect::new(request.src_x, request.src_y, request.src_width, request.src_height);
        require(source.area() == source.intersect(image).area(), Error::Value(0))?;

        let stride = layout.stride(image.width.into());
        let mut band = vec![0; stride * ROWS_PER_READ];
        let mut pixels = vec![0; source.width.into()];
        let shift = Point::new(request.dst_x, request.dst_y) - source.origin;
        let rows = source.intersect(image).rows();
        for top in rows.clone().step_by(ROWS_PER_READ) {
            let band = &mut band[..stride * ROWS_PER_READ.min((top..rows.end).len())];
            let start = u64::from(offset) + top as u64 * stride as u64;
            require(memory.read(segment, start, band), Error::Value(offset))?;
            for (row, y) in band.chunks(stride).zip(top..) {
                let at = Point::new(source.origin.x, y) + shift;
                layout.draw(&mut painter, at, row, request.src_x.into(), &mut pixels);
            }
        }
        if request.send_event {
            let event = shm::CompletionEvent {
                response_type: SHM.first_event,
                sequence: 0,
                drawable,
                minor_event: shm::PUT_IMAGE_REQUEST.into(),
                major_event: SHM.major_opcode,
                shmseg,
                offset,
            };
            self.send_event(self.requester, &event);
        }
        self.mark(drawable, Damage::Presented);
        Ok(())
    }

    pub(super) fn get_shared_image(
        &mut self,
        request: &shm::GetImageRequest,
        memory: &dyn SharedMemory,
    ) -> Result {
        let segment = self.segment(request.shmseg, true)?;
        let area = Rect::new(request.x, request.y, request.width, request.height);
        let (depth, data) =
            self.read_image(request.drawable, area, request.format.into(), request.plane_mask)?;
        require(memory.write(segment, request.offset.into(), &data), Error::Value(request.offset))?;
        self.reply(shm::GetImageReply {
            depth,
            visual: VISUAL,
            size: data.len() as u32,
            ..default()
        })
    }
}
