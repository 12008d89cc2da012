//! `/dev/snd/controlC0`, through which libasound finds the card. It has no mixer controls.

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::{padded, split_request};
use crate::errno::{Result, ensure};
use crate::file::{Events, FileOps, OpenFile};
use crate::memory::Address;
use crate::wait::Waiter;
use crate::{Errno, Task};

const PROTOCOL_VERSION: u32 = 0x02_00_08;
const NAME: &str = "gex";

const VERSION: u8 = 0x00;
const CARD_INFO: u8 = 0x01;
const LIST_ELEMENTS: u8 = 0x10;
const ELEMENT_INFO: u8 = 0x11;
const UNLOCK_ELEMENT: u8 = 0x15;
const SUBSCRIBE: u8 = 0x16;
const READ_TLV: u8 = 0x1a;
const NEXT_HARDWARE_DEVICE: u8 = 0x20;
const NEXT_PCM_DEVICE: u8 = 0x30;
const PCM_INFO: u8 = 0x31;
const PREFER_SUBDEVICE: u8 = 0x32;
const NEXT_MIDI_DEVICE: u8 = 0x40;

/// `struct snd_ctl_card_info`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct CardInfo {
    card: [u32; 2],
    id: [u8; 16],
    driver: [u8; 16],
    name: [u8; 32],
    long_name: [u8; 80],
    rest: [u8; 224],
}

/// `struct snd_pcm_info`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PcmInfo {
    device: u32,
    subdevice: u32,
    is_capture: u32,
    card: u32,
    id: [u8; 64],
    name: [u8; 80],
    subdevice_name: [u8; 32],
    class: [u32; 2],
    subdevices: u32,
    free_subdevices: u32,
    rest: [u8; 80],
}

impl PcmInfo {
    /// There is one subdevice, which can be open many times at once.
    pub fn of_playback() -> Self {
        let (id, name, subdevice_name) = (padded(NAME), padded("mixer"), padded("mixer"));
        Self { id, name, subdevice_name, subdevices: 1, free_subdevices: 1, ..Self::new_zeroed() }
    }
}

pub struct Control;

impl FileOps for Control {
    fn poll(&self, _: &mut Waiter, _: Events) -> Events {
        Events::NONE
    }

    fn ioctl(&self, task: &Task, _: &OpenFile, request: u32, argument: Address) -> Result<()> {
        let (b'U', number) = split_request(request) else { return Err(Errno::ENOTTY) };
        let device = argument.cast::<i32>();
        match number {
            VERSION => argument.cast().write(task, &PROTOCOL_VERSION),
            CARD_INFO => {
                let (id, name, long_name) = (padded(NAME), padded(NAME), padded(NAME));
                let info = CardInfo { id, driver: id, name, long_name, ..CardInfo::new_zeroed() };
                argument.cast().write(task, &info)
            }
            // How many were listed, and how many there are.
            LIST_ELEMENTS => argument.plus(8).cast().write(task, &[0u32; 2]),
            ELEMENT_INFO..=UNLOCK_ELEMENT | READ_TLV => Err(Errno::ENOENT),
            SUBSCRIBE | PREFER_SUBDEVICE => Ok(()),
            NEXT_PCM_DEVICE => device.write(task, &if device.read(task)? < 0 { 0 } else { -1 }),
            NEXT_HARDWARE_DEVICE | NEXT_MIDI_DEVICE => device.write(task, &-1),
            PCM_INFO => {
                let asked: PcmInfo = argument.cast().read(task)?;
                ensure(asked.device == 0 && asked.subdevice == 0, Errno::ENXIO)?;
                ensure(asked.is_capture == 0, Errno::ENOENT)?;
                argument.cast().write(task, &PcmInfo::of_playback())
            }
            _ => Err(Errno::ENOTTY),
        }
    }
}
