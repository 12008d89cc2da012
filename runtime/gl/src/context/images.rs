//! How many bytes an image takes in memory.

use super::Run;
use crate::Function::*;
use crate::backend::{Argument, Profile};
use crate::call::{Call, INVALID_ENUM, INVALID_VALUE, Result, require};
use crate::enums::*;
use crate::guest::u32s;

/// The alignment, then the lengths of a row and an image, then the pixels, rows and images to skip.
type Store = [u32; 6];

const UNPACK: Store = [
    GL_UNPACK_ALIGNMENT,
    GL_UNPACK_ROW_LENGTH,
    GL_UNPACK_IMAGE_HEIGHT,
    GL_UNPACK_SKIP_PIXELS,
    GL_UNPACK_SKIP_ROWS,
    GL_UNPACK_SKIP_IMAGES,
];
const PACK: Store = [
    GL_PACK_ALIGNMENT,
    GL_PACK_ROW_LENGTH,
    GL_PACK_IMAGE_HEIGHT,
    GL_PACK_SKIP_PIXELS,
    GL_PACK_SKIP_ROWS,
    GL_PACK_SKIP_IMAGES,
];

/// These change no length.
const ORDERS: [u32; 4] =
    [GL_PACK_LSB_FIRST, GL_PACK_SWAP_BYTES, GL_UNPACK_LSB_FIRST, GL_UNPACK_SWAP_BYTES];

/// The values of [`UNPACK`] and [`PACK`].
#[derive(Clone, Copy)]
pub struct Stores([Store; 2]);

impl Default for Stores {
    fn default() -> Self {
        Self([[4, 0, 0, 0, 0, 0]; 2])
    }
}

impl Stores {
    pub fn get(&mut self, name: u32) -> Option<&mut u32> {
        let place = [UNPACK, PACK].as_flattened().iter().position(|&it| it == name)?;
        Some(&mut self.0.as_flattened_mut()[place])
    }
}

/// The width, the height, and the depth if there are three dimensions.
type Extent = (u64, u64, Option<u64>);

impl<'a> Run<'a> {
    pub fn set_store(&mut self, call: Call) -> Result<u64> {
        let (name, word) = (call.first(), call.last() as u32);
        let value = match call.function() {
            PixelStoref => f32::from_bits(word).round() as i32,
            _ => word.cast_signed(),
        };
        let exists = self.has_setting(name);
        match self.state.stores.get(name).filter(|_| exists) {
            Some(setting) => {
                let is_alignment = name == GL_PACK_ALIGNMENT || name == GL_UNPACK_ALIGNMENT;
                require(
                    value >= 0 && (!is_alignment || [1, 2, 4, 8].contains(&value)),
                    INVALID_VALUE,
                )?;
                *setting = value.cast_unsigned();
            }
            // Any other, such as a size for compressed blocks, is taken only at its default.
            None => require(ORDERS.contains(&name) || value == 0, INVALID_ENUM)?,
        }
        Ok(self.call(PixelStorei, [name.into(), value as u64]))
    }

    fn has_setting(&self, name: u32) -> bool {
        self.target.profile != Profile::Es
            || !matches!(name, GL_PACK_IMAGE_HEIGHT | GL_PACK_SKIP_IMAGES)
    }

    pub fn unpack(&mut self, call: Call, address: u64) -> Result<Argument<'a>> {
        if self.has_buffer(GL_PIXEL_UNPACK_BUFFER)? {
            return Ok(Argument::Value(address));
        }
        // This allocates a texture, or only moves the raster position.
        let name = call.signature.name;
        if address == 0 && (name.contains("TexImage") || call.function() == Bitmap) {
            return Ok(Argument::Null);
        }
        let length = match call.get("imageSize") {
            Some(_) => call.count("imageSize", 0)?,
            None => self.image_length(call, extent(call)?, &UNPACK)?,
        };
        self.guest.read(address, length).map(Argument::In)
    }

    pub fn pack(&mut self, call: Call, address: u64) -> Result<Argument<'a>> {
        // Mesa's OpenGL ES crashes on a format that does not exist.
        bits_in(call)?;
        self.room(address, |run| match call.get("bufSize") {
            Some(_) => call.count("bufSize", 0),
            None => run.image_length(call, extent(call)?, &PACK),
        })
    }

    fn room(
        &mut self,
        address: u64,
        length: impl FnOnce(&mut Self) -> Result<u64>,
    ) -> Result<Argument<'a>> {
        if self.has_buffer(GL_PIXEL_PACK_BUFFER)? {
            return Ok(Argument::Value(address));
        }
        // What is skipped, and the padding of rows, must stay as it is.
        Ok(Argument::Out(self.guest.read(address, length(self)?)?.into()))
    }

    pub fn texel(&mut self, call: Call, address: u64) -> Result<Argument<'a>> {
        let length = pixel_bits(call.uint("format"), call.uint("type"))?.div_ceil(8);
        if address == 0 {
            Ok(Argument::Null)
        } else {
            self.guest.read(address, length).map(Argument::In)
        }
    }

    /// Reads a whole level, whose size only the driver knows.
    pub fn get_texture(&mut self, call: Call) -> Result<u64> {
        let level = |run: &mut Self, name: u32| {
            let values = [call.words[0], call.words[1], name.into()];
            let answer = run.call_with(GetTexLevelParameteriv, &values, Argument::Answer(vec![]));
            u32s(&answer).next().map(u64::from).ok_or(INVALID_VALUE)
        };
        let room = self.room(call.last(), |run| {
            if call.function() == GetCompressedTexImage {
                return level(run, GL_TEXTURE_COMPRESSED_IMAGE_SIZE);
            }
            let layered = [GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D, GL_TEXTURE_CUBE_MAP_ARRAY];
            let depth = layered.contains(&call.first()).then(|| level(run, GL_TEXTURE_DEPTH));
            let extent =
                (level(run, GL_TEXTURE_WIDTH)?, level(run, GL_TEXTURE_HEIGHT)?, depth.transpose()?);
            run.image_length(call, extent, &PACK)
        })?;
        self.forward_with(call, Some(room))
    }

    fn image_length(&mut self, call: Call, extent: Extent, names: &Store) -> Result<u64> {
        let store = self.state.stores.0[usize::from(*names == PACK)];
        for (name, value) in names.iter().copied().zip(store) {
            if self.has_setting(name) {
                self.confirm(name, value)?;
            }
        }
        Ok(span(extent, bits_in(call)?, store))
    }
}

/// The bits in one of the call's pixels. With no format, it has a bitmap.
fn bits_in(call: Call) -> Result<u64> {
    call.get("format").map_or(Ok(1), |format| pixel_bits(format as u32, call.uint("type")))
}

fn extent(call: Call) -> Result<Extent> {
    const STIPPLE: u64 = 32;
    if call.get("width").is_none() {
        return Ok((STIPPLE, STIPPLE, None));
    }
    let depth = call.get("depth").map(|_| call.count("depth", 1)).transpose()?;
    Ok((call.count("width", 1)?, call.count("height", 1)?, depth))
}

/// The distance from an image's address to the end of its last pixel.
fn span((width, height, depth): Extent, bits: u64, store: Store) -> u64 {
    if width == 0 || height == 0 || depth == Some(0) {
        return 0;
    }
    let [alignment, row_length, image_height, pixels, rows, images] = store.map(u128::from);
    let [width, height, bits] = [width, height, bits].map(u128::from);
    let or = |setting, default| if setting == 0 { default } else { setting };
    let row = (or(row_length, width) * bits).div_ceil(8).next_multiple_of(alignment);
    let last_image = depth.map_or(0, |depth| images + u128::from(depth) - 1);
    let last_row = last_image * or(image_height, height) + rows + height - 1;
    (last_row * row + ((pixels + width) * bits).div_ceil(8)).try_into().unwrap_or(u64::MAX)
}

fn pixel_bits(format: u32, kind: u32) -> Result<u64> {
    let components = match format {
        GL_COLOR_INDEX..=GL_ALPHA | GL_LUMINANCE | GL_RED_INTEGER..=GL_ALPHA_INTEGER => 1,
        GL_LUMINANCE_INTEGER_EXT => 1,
        GL_DEPTH_STENCIL | GL_LUMINANCE_ALPHA | GL_RG | GL_RG_INTEGER => 2,
        GL_LUMINANCE_ALPHA_INTEGER_EXT => 2,
        GL_BGR | GL_BGR_INTEGER | GL_RGB | GL_RGB_INTEGER | GL_SRGB => 3,
        GL_ABGR_EXT | GL_BGRA | GL_BGRA_INTEGER | GL_RGBA | GL_RGBA_INTEGER | GL_SRGB_ALPHA => 4,
        _ => return Err(INVALID_ENUM),
    };
    Ok(if kind == GL_BITMAP { 1 } else { 8 * element_size(components, kind)? })
}

/// The bytes in a pixel or a vertex. A packed type has all the components.
pub fn element_size(components: u64, kind: u32) -> Result<u64> {
    Ok(match kind {
        GL_BYTE | GL_UNSIGNED_BYTE => components,
        GL_HALF_FLOAT | GL_HALF_FLOAT_OES | GL_SHORT | GL_UNSIGNED_SHORT => 2 * components,
        GL_FIXED | GL_FLOAT | GL_INT | GL_UNSIGNED_INT => 4 * components,
        GL_DOUBLE => 8 * components,
        GL_UNSIGNED_BYTE_2_3_3_REV | GL_UNSIGNED_BYTE_3_3_2 => 1,
        GL_UNSIGNED_SHORT_4_4_4_4
        | GL_UNSIGNED_SHORT_5_5_5_1
        | GL_UNSIGNED_SHORT_5_6_5..=GL_UNSIGNED_SHORT_1_5_5_5_REV => 2,
        GL_INT_2_10_10_10_REV
        | GL_UNSIGNED_INT_10F_11F_11F_REV
        | GL_UNSIGNED_INT_10_10_10_2
        | GL_UNSIGNED_INT_24_8
        | GL_UNSIGNED_INT_2_10_10_10_REV
        | GL_UNSIGNED_INT_5_9_9_9_REV
        | GL_UNSIGNED_INT_8_8_8_8
        | GL_UNSIGNED_INT_8_8_8_8_REV => 4,
        GL_FLOAT_32_UNSIGNED_INT_24_8_REV => 8,
        _ => return Err(INVALID_ENUM),
    })
}
