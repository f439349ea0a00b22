//! Where the parts of a buffer's contents lie.

use naga::common::wgsl::TypeContext;
use naga::{Handle, Type, TypeInner};

use crate::Number;

/// The memory layout of a uniform, a storage buffer or immediate data, or of a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// Its bytes, with trailing padding. A runtime-sized array counts one element.
    pub size: u32,
    /// The type as WGSL spells it, for messages.
    pub wgsl: String,
    /// What it consists of.
    pub kind: DataKind,
}

/// What a [`DataLayout`] consists of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataKind {
    /// A scalar, an atomic, a vector or a matrix.
    Numbers {
        /// Their kind.
        number: Number,
        /// The bytes of each.
        width: u8,
        /// How many a column has.
        rows: u8,
        /// 1 unless it is a matrix.
        columns: u8,
        /// The bytes from one column to the next.
        column_stride: u32,
    },
    /// An array.
    Array {
        /// One element.
        element: Box<DataLayout>,
        /// The bytes from one element to the next.
        stride: u32,
        /// `None` if the buffer's size decides.
        count: Option<u32>,
    },
    /// The name, offset and layout of each member.
    Struct(Vec<(String, u32, DataLayout)>),
}

impl DataLayout {
    /// Whether it is numbers, or a struct of nothing else.
    pub(super) fn is_flat(&self) -> bool {
        let is_numbers = |layout: &Self| matches!(layout.kind, DataKind::Numbers { .. });
        match &self.kind {
            DataKind::Struct(members) => members.iter().all(|(_, _, member)| is_numbers(member)),
            _ => is_numbers(self),
        }
    }

    pub(super) fn of(module: &naga::Module, ty: Handle<Type>) -> Self {
        let inner = &module.types[ty].inner;
        let size = inner.size(module.to_ctx());
        let numbers = |rows, columns: u8| DataKind::Numbers {
            number: Number::of_type(inner).0,
            width: inner.scalar_width().unwrap_or(4),
            rows,
            columns,
            column_stride: size / u32::from(columns),
        };
        let kind = match *inner {
            TypeInner::Vector { size, .. } => numbers(size as u8, 1),
            TypeInner::Matrix { rows, columns, .. } => numbers(rows as u8, columns as u8),
            TypeInner::Atomic(scalar) => DataKind::Numbers {
                number: Number::of_type(&TypeInner::Scalar(scalar)).0,
                width: scalar.width,
                rows: 1,
                columns: 1,
                column_stride: size,
            },
            TypeInner::Array { base, stride, size: count } => DataKind::Array {
                element: Box::new(Self::of(module, base)),
                stride,
                count: super::length(module, count).map(u32::from),
            },
            TypeInner::Struct { ref members, .. } => {
                let member = |member: &naga::StructMember| {
                    (member.name.clone().unwrap_or_default(), member.offset, Self::of(module, member.ty))
                };
                DataKind::Struct(members.iter().map(member).collect())
            }
            _ => numbers(1, 1),
        };
        Self { size, wgsl: module.to_ctx().type_to_string(ty), kind }
    }
}
