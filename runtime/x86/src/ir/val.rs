//! Values with operators, so that an instruction's meaning reads like its entry in the manual.

use super::{BinaryOp, Builder, Lane, Op, Type, UnaryOp, Value};
use crate::Width;

/// A value in the block under construction.
#[derive(Clone, Copy)]
pub(crate) struct Val<'b> {
    pub(super) builder: &'b Builder,
    pub id: Value,
}

/// The right-hand side of an operator: a value, or a literal that takes the left side's type.
pub(crate) trait Operand<'b> {
    fn like(self, left: Val<'b>) -> Val<'b>;
}

impl<'b> Operand<'b> for Val<'b> {
    /// Only a shift count ever has another type.
    fn like(self, left: Val<'b>) -> Val<'b> {
        match left.ty() {
            Type::I64 => self.widen(),
            _ => self,
        }
    }
}

impl<'b> Operand<'b> for i64 {
    fn like(self, left: Val<'b>) -> Val<'b> {
        left.builder.constant(left.ty(), self as u128)
    }
}

macro_rules! methods {
    ($($name:ident: $narrow:ident $wide:ident;)*) => {$(
        pub fn $name(self, right: impl Operand<'b>) -> Val<'b> {
            self.integer(BinaryOp::$narrow, BinaryOp::$wide, right)
        }
    )*};
}

impl<'b> Val<'b> {
    pub fn ty(self) -> Type {
        self.builder.type_of(self.id)
    }

    /// The value's bits, if it is a constant.
    pub fn known(self) -> Option<u128> {
        self.builder.known(self.id)
    }

    pub fn unary(self, op: UnaryOp) -> Val<'b> {
        self.builder.unary(op, self)
    }

    pub fn binary(self, op: BinaryOp, right: Val<'b>) -> Val<'b> {
        self.builder.binary(op, self, right)
    }

    fn integer(self, narrow: BinaryOp, wide: BinaryOp, right: impl Operand<'b>) -> Val<'b> {
        self.binary(if self.ty() == Type::I64 { wide } else { narrow }, right.like(self))
    }

    /// Applies whichever of the two operators suits this integer's type.
    pub fn either(self, narrow: UnaryOp, wide: UnaryOp) -> Val<'b> {
        self.unary(if self.ty() == Type::I64 { wide } else { narrow })
    }

    methods! {
        sar: I32ShrS I64ShrS;
        rotl: I32Rotl I64Rotl;
        rotr: I32Rotr I64Rotr;
        div_u: I32DivU I64DivU;
        div_s: I32DivS I64DivS;
        eq: I32Eq I64Eq;
        ne: I32Ne I64Ne;
        lt_u: I32LtU I64LtU;
        lt_s: I32LtS I64LtS;
        le_u: I32LeU I64LeU;
        le_s: I32LeS I64LeS;
    }

    pub fn is_zero(self) -> Val<'b> {
        self.either(UnaryOp::I32Eqz, UnaryOp::I64Eqz)
    }

    /// One bit, as a truth value.
    pub fn bit(self, position: impl Operand<'b>) -> Val<'b> {
        (self >> position).truncate(Width::W32) & 1
    }

    /// `then` where this truth value holds, else `otherwise`.
    pub fn select(self, then: Val<'b>, otherwise: impl Operand<'b>) -> Val<'b> {
        let otherwise = otherwise.like(then).id;
        self.builder.pure(Op::Select { condition: self.id, then: then.id, otherwise }, then.ty())
    }

    /// Zero-extends to 64 bits.
    pub fn widen(self) -> Val<'b> {
        if self.ty() == Type::I32 { self.unary(UnaryOp::I64ExtendI32U) } else { self }
    }

    /// Keeps the low bits, as an integer of that width.
    pub fn truncate(self, width: Width) -> Val<'b> {
        match (width, self.ty()) {
            (Width::W64 | Width::W128, _) => self.widen(),
            (_, Type::I64) => self.unary(UnaryOp::I32WrapI64).truncate(width),
            (Width::W32, _) => self,
            _ => self & width.mask() as i64,
        }
    }

    /// Copies the sign of a value of this width through the rest of its type.
    pub fn signed(self, width: Width) -> Val<'b> {
        match width {
            Width::W8 => self.unary(UnaryOp::I32Extend8S),
            Width::W16 => self.unary(UnaryOp::I32Extend16S),
            _ => self,
        }
    }

    /// Sign-extends a value of this width to 64 bits.
    pub fn widen_signed(self, width: Width) -> Val<'b> {
        match width {
            Width::W64 => self,
            _ => self.signed(width).unary(UnaryOp::I64ExtendI32S),
        }
    }

    pub fn lane(self, lane: Lane) -> Val<'b> {
        self.builder.pure(Op::Extract(lane, self.id), lane.value_type())
    }

    pub fn with_lane(self, lane: Lane, value: Val<'b>) -> Val<'b> {
        debug_assert_eq!(value.ty(), lane.value_type());
        self.builder.pure(Op::Replace(lane, self.id, value.id), Type::V128)
    }

    /// Builds a vector of lanes of this width. `pick` counts this vector's lanes and then `other`'s.
    pub fn shuffle(self, other: Val<'b>, width: Width, pick: impl Fn(u8) -> u8) -> Val<'b> {
        let size = width as u8;
        let bytes = std::array::from_fn(|i| pick(i as u8 / size) * size + i as u8 % size);
        let shuffled = self.builder.pure(Op::Shuffle(self.id, other.id, bytes), Type::V128);
        for float in [Width::W32, Width::W64].into_iter().filter(|&float| float <= width) {
            if [self, other].iter().all(|it| self.builder.is_flushed(float, it.id)) {
                self.builder.note_flushed(float, shuffled.id);
            }
        }
        shuffled
    }

    /// `then`'s bits where this vector has ones, else `otherwise`'s.
    pub fn blend(self, then: Val<'b>, otherwise: Val<'b>) -> Val<'b> {
        then & self | otherwise.binary(BinaryOp::V128AndNot, self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: $narrow:ident $wide:ident $($vector:ident)?;)*) => {$(
        impl<'b, T: Operand<'b>> std::ops::$trait<T> for Val<'b> {
            type Output = Val<'b>;

            fn $method(self, right: T) -> Val<'b> {
                $(if self.ty() == Type::V128 {
                    return self.binary(BinaryOp::$vector, right.like(self));
                })?
                self.integer(BinaryOp::$narrow, BinaryOp::$wide, right)
            }
        }
    )*};
}
operators! {
    Add add: I32Add I64Add;
    Sub sub: I32Sub I64Sub;
    Mul mul: I32Mul I64Mul;
    Shl shl: I32Shl I64Shl;
    Shr shr: I32ShrU I64ShrU;
    BitAnd bitand: I32And I64And V128And;
    BitOr bitor: I32Or I64Or V128Or;
    BitXor bitxor: I32Xor I64Xor V128Xor;
}

impl<'b> std::ops::Not for Val<'b> {
    type Output = Val<'b>;

    fn not(self) -> Val<'b> {
        if self.ty() == Type::V128 { self.unary(UnaryOp::V128Not) } else { self ^ -1 }
    }
}

impl<'b> std::ops::Neg for Val<'b> {
    type Output = Val<'b>;

    fn neg(self) -> Val<'b> {
        0.like(self) - self
    }
}
