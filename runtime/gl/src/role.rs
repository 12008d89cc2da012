//! What a command's parameters mean. The generator shares this file.

/// A kind of object whose names the guest may choose for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Buffer,
    Framebuffer,
    Pipeline,
    Query,
    Renderbuffer,
    Sampler,
    Texture,
    TransformFeedback,
    VertexArray,
}

/// How many bytes a pointer leads to. Parameters go by their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u16),
    /// A parameter, times so many bytes.
    Times(u8, u16),
    /// As many values as that parameter's enum takes, of so many bytes each.
    ByEnum(u8, u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Integer,
    Float,
    Double,
    Name(Kind),
    Sync,
    /// As many names as that parameter says.
    Names(Kind, u8),
    NewNames(Kind, u8),
    In(Length),
    Out(Length),
    /// As many values of this size as the query has.
    Answer(u8),
    /// A string, which ends at a zero unless a parameter `length` is there and is not negative.
    Text,
    /// As many strings as that parameter says.
    Texts(u8),
    /// Their lengths.
    TextLengths,
    /// Room for a string, as large as that parameter says.
    OutText(u8),
    /// An image in memory, or in the buffer that is bound for it.
    Unpack,
    Pack,
    /// One pixel.
    Texel,
    /// The command has code of its own for this, or is refused.
    Special,
}

/// What a command has to do with vertex arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    /// It reads them.
    Draws,
    /// It says where one is.
    Points,
    /// It may change which are enabled, or what they read.
    Rearranges,
}

/// The enums that take several values in commands such as `glLightfv`. Any other takes one.
pub const VECTOR_ENUMS: [(u8, &[u32]); 3] = [
    // The inner tessellation levels.
    (2, &[0x8e73]),
    // A spot's direction, a material's colour indices, and a point's attenuation.
    (3, &[0x1204, 0x1603, 0x8129]),
    (
        4,
        &[
            // The colours of the light model, fog, a border, lights, materials and the environment.
            0x0b53, 0x0b66, 0x1004, 0x1200, 0x1201, 0x1202, 0x1600, 0x1602, 0x2201,
            // A light's position, a clear colour, the two planes, a swizzle, the outer levels.
            0x1203, 0x1800, 0x2501, 0x2502, 0x8e46, 0x8e74,
        ],
    ),
];
