// The extensions that guests are offered.

import type { Context } from "./context.js";
import { has } from "./device.js";

/** Each list is offered if WebGL has the extension before it, or always if there is none. */
type Offers = [needs: string | undefined, names: string][];

const BOTH: Offers = [
  ["EXT_texture_filter_anisotropic", "EXT_texture_filter_anisotropic"],
  ["WEBGL_compressed_texture_astc", "KHR_texture_compression_astc_ldr"],
  ["WEBGL_compressed_texture_s3tc", "EXT_texture_compression_s3tc"],
];

/** Most are part of 3.3, but programs look for them by name all the same. */
const DESKTOP: Offers = [
  [
    undefined,
    `ARB_ES2_compatibility ARB_copy_buffer ARB_depth_buffer_float ARB_draw_elements_base_vertex
    ARB_draw_instanced ARB_explicit_attrib_location ARB_framebuffer_object ARB_framebuffer_sRGB
    ARB_half_float_vertex ARB_instanced_arrays ARB_invalidate_subdata ARB_map_buffer_range
    ARB_occlusion_query2 ARB_sampler_objects ARB_seamless_cube_map ARB_shader_bit_encoding
    ARB_shading_language_420pack ARB_shading_language_packing ARB_sync ARB_texture_float
    ARB_texture_non_power_of_two ARB_texture_rg ARB_texture_storage ARB_texture_swizzle
    ARB_uniform_buffer_object ARB_vertex_array_object EXT_texture_sRGB`,
  ],
  ["EXT_depth_clamp", "ARB_depth_clamp"],
  ["EXT_texture_compression_bptc", "ARB_texture_compression_bptc"],
  ["EXT_texture_compression_rgtc", "ARB_texture_compression_rgtc"],
  ["WEBGL_blend_func_extended", "ARB_blend_func_extended"],
];

const ES: Offers = [
  [
    undefined,
    `EXT_discard_framebuffer EXT_frag_depth EXT_read_format_bgra EXT_shader_texture_lod
    EXT_texture_format_BGRA8888 EXT_texture_rg EXT_unpack_subimage OES_depth24 OES_depth_texture
    OES_element_index_uint OES_mapbuffer OES_packed_depth_stencil OES_rgb8_rgba8
    OES_standard_derivatives OES_texture_float OES_texture_half_float OES_texture_half_float_linear
    OES_texture_npot OES_vertex_array_object OES_vertex_half_float`,
  ],
  ["EXT_color_buffer_float", "EXT_color_buffer_float EXT_color_buffer_half_float"],
  ["EXT_texture_compression_bptc", "EXT_texture_compression_bptc"],
  ["EXT_texture_compression_rgtc", "EXT_texture_compression_rgtc"],
  ["OES_texture_float_linear", "OES_texture_float_linear"],
];

export function extensionsOf({ isEs }: Context): string[] {
  const offers = [...BOTH, ...(isEs ? ES : DESKTOP)].filter(([needs]) => !needs || has(needs));
  return offers.flatMap(([, names]) => names.split(/\s+/).map((name) => `GL_${name}`)).sort();
}
