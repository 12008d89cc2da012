//! Where a program keeps its frames: in its own memory, or in a ring that it maps from the card.

use std::sync::Arc;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::parameters::Setup;
use crate::errno::{Result, ensure};
use crate::fs::{FileData, Kind, MemoryFile};
use crate::memory::Address;
use crate::{Errno, Task};

/// `struct snd_pcm_channel_info`: where a channel's samples are in the ring.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ChannelInfo {
    channel: [u32; 2],
    map_offset: u64,
    first_bit: u32,
    step_bits: u32,
}

impl ChannelInfo {
    pub fn fill(&mut self, setup: &Setup) -> Result<()> {
        let (channel, bits) = (self.channel[0], 8 * setup.format.encoding.bytes() as u32);
        let channels = setup.format.channels.len() as u32;
        ensure(channel < channels, Errno::EINVAL)?;
        self.map_offset = 0;
        (self.first_bit, self.step_bits) = match setup.is_interleaved {
            true => (channel * bits, channels * bits),
            false => (channel * bits * setup.buffer as u32, bits),
        };
        Ok(())
    }
}

/// Some frames of a write, whose `samples` are the frames or else an address for each channel.
pub fn read_written(
    task: &Task,
    setup: &Setup,
    samples: Address,
    first: usize,
    count: usize,
) -> Result<Vec<u8>> {
    gather(setup, first, count, |plane, offset, length| {
        let start = match setup.is_interleaved {
            true => samples,
            false => samples.cast::<Address>().at(plane).read(task)?,
        };
        start.plus(offset as u64).read(task, length)
    })
}

/// It is read when the program moves its write position over a part of it, and never after.
pub struct Ring(pub Arc<dyn FileData>);

impl Ring {
    pub fn new(task: &Task, setup: &Setup) -> Result<Self> {
        let file = MemoryFile::new(&task.system().files.storage, Kind::Regular, 0o600);
        file.set_size(setup.buffer as u64 * setup.format.frame_bytes() as u64)?;
        Ok(Self(file))
    }

    /// Up to a buffer's worth of frames, from a position in the stream.
    pub fn read(&self, task: &Task, setup: &Setup, position: i64, count: usize) -> Result<Vec<u8>> {
        let (id, buffer) = (self.0.metadata()?.id(), setup.buffer as usize);
        let read = |plane, offset, length| {
            let start = (plane * buffer * setup.format.encoding.bytes() + offset) as u64;
            task.settle_file(id, start..start + length as u64)?;
            let mut bytes = vec![0; length];
            self.0.read_at(start, &mut bytes).map(|_| bytes)
        };
        let first = position.rem_euclid(setup.buffer) as usize;
        let to_end = count.min(buffer - first);
        Ok([gather(setup, first, to_end, read)?, gather(setup, 0, count - to_end, read)?].concat())
    }
}

/// Some frames, interleaved. `read` gives some bytes from an offset in a plane, of which there is
/// one for each channel unless they are interleaved already.
fn gather(
    setup: &Setup,
    first: usize,
    count: usize,
    read: impl Fn(usize, usize, usize) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let planes = if setup.is_interleaved { 1 } else { setup.format.channels.len() };
    let size = setup.format.frame_bytes() / planes;
    let planes = (0..planes).map(|plane| read(plane, first * size, count * size));
    let planes = planes.collect::<Result<Vec<_>>>()?;
    let frame = |index| planes.iter().flat_map(move |plane| &plane[index * size..][..size]);
    Ok((0..count).flat_map(frame).copied().collect())
}
