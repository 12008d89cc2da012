//! The commands that take more than [forwarding](super::forward).

use super::{Run, bounds};
use crate::Function::*;
use crate::call::{Call, INVALID_ENUM, Result};
use crate::enums::*;
use crate::{Class, Kind};

impl Run<'_> {
    pub fn dispatch(&mut self, call: Call) -> Result<u64> {
        bounds::check(call)?;
        if self.has_stale_mappings {
            self.upload_before(call);
        }
        let done = |()| 0;
        match call.function() {
            GetError if self.state.error != GL_NO_ERROR => {
                self.call(GetError, []);
                Ok(std::mem::take(&mut self.state.error).into())
            }
            GetString => self.get_string(call.first()),
            GetStringi => self.get_extension(call.first(), call.uint("index")),
            GetBooleanv | GetDoublev | GetFloatv | GetInteger64v | GetIntegerv => {
                self.get_state(call).map(done)
            }
            GetAttribLocation | GetUniformBlockIndex | GetUniformLocation => self.locate(call),
            CreateShaderProgramv | DeleteObjectARB | DeleteProgram | LinkProgram => {
                self.shared.locations.clear();
                self.forward(call)
            }
            // Drivers trust a binary as if they had made it, so guests are told of no format.
            GetProgramBinary | ProgramBinary | ShaderBinary => Err(INVALID_ENUM),
            GetProgramStringARB => self.get_program_string(call).map(done),
            // The callback is never called.
            DebugMessageCallback => Ok(0),
            // These are only hints, and Mesa crashes on one for a texture that does not exist.
            InvalidateTexImage | InvalidateTexSubImage | LockArraysEXT | UnlockArraysEXT => Ok(0),

            CopyImageSubData | GetObjectLabel | ObjectLabel => self.forward_with_any_names(call),
            BindFramebuffer => self.bind_framebuffer(call),
            DeleteFramebuffers => self.delete(Kind::Framebuffer, call),
            DeleteBuffers => self.delete(Kind::Buffer, call),
            DeleteProgramPipelines => self.delete(Kind::Pipeline, call),
            DeleteQueries => self.delete(Kind::Query, call),
            DeleteRenderbuffers => self.delete(Kind::Renderbuffer, call),
            DeleteSamplers => self.delete(Kind::Sampler, call),
            DeleteTextures => self.delete(Kind::Texture, call),
            DeleteTransformFeedbacks => self.delete(Kind::TransformFeedback, call),
            DeleteVertexArrays => self.delete(Kind::VertexArray, call),

            BindBuffer | BindBufferBase | BindBufferRange => self.bind_buffer(call),
            BufferData | BufferStorage | NamedBufferData | NamedBufferStorage => {
                self.allocate_buffer(call)
            }
            GetBufferParameteri64v
            | GetBufferParameteriv
            | GetNamedBufferParameteri64v
            | GetNamedBufferParameteriv
            | GetBufferPointerv
            | GetNamedBufferPointerv => self.describe_buffer(call).map(done),
            MapBuffer | MapBufferRange | MapNamedBuffer | MapNamedBufferRange => self.map(call),
            FlushMappedBufferRange | FlushMappedNamedBufferRange => {
                self.flush_mapping(call).map(done)
            }
            UnmapBuffer | UnmapNamedBuffer => self.unmap(call),

            PixelStoref | PixelStorei => self.set_store(call),
            GetCompressedTexImage | GetTexImage => self.get_texture(call),
            // As in Mesa, this is when a game that has been resized gets its new buffers.
            Viewport => {
                self.target.follow_windows(self.graphics);
                self.forward(call)
            }

            BindVertexArray | VertexArrayElementBuffer => self.bind_arrays(call),
            ClientActiveTexture | PrimitiveRestartIndex | VertexAttribDivisor => {
                self.note_array_setting(call)
            }
            BindVertexBuffer | VertexAttribBinding => self.forget_layout(call),
            Enable | EnableClientState | EnableVertexAttribArray => self.switch(call, true),
            Disable | DisableClientState | DisableVertexAttribArray => self.switch(call, false),
            GetPointerv | GetVertexAttribPointerv => self.get_pointer(call).map(done),
            MultiDrawArrays | MultiDrawElements | MultiDrawElementsBaseVertex => {
                self.draw_many(call).map(done)
            }

            FenceSync => self.fence(call),
            DeleteSync => self.delete_sync(call),
            ClientWaitSync | Finish | GetSynciv => self.wait(call),
            BeginQuery | BeginQueryIndexed | QueryCounter => self.start_query(call),
            GetQueryObjecti64v | GetQueryObjectiv | GetQueryObjectui64v | GetQueryObjectuiv => {
                self.get_query(call).map(done)
            }

            Begin | End => {
                self.state.is_in_primitive = call.function() == Begin;
                self.forward(call)
            }
            ArrayElement => self.array_element(call.first()).map(done),
            InterleavedArrays => self.interleave(call).map(done),
            PushClientAttrib => self.push_client_state(call),
            PopClientAttrib => self.pop_client_state(call),
            CallLists => self.call_lists(call),
            Map1d | Map1f | Map2d | Map2f => self.define_evaluator(call),
            FeedbackBuffer | SelectBuffer => self.set_records(call),
            RenderMode => self.set_render_mode(call),

            _ => match call.signature.class {
                Class::Draws => self.draw(call).map(done),
                Class::Points => self.set_layout(call).map(done),
                Class::Plain | Class::Rearranges => self.forward(call),
            },
        }
    }
}
