//! Values as text and text as values: literals, format specifications and encodings.

mod codecs;
mod literal;
mod percent;
mod spec;
mod template;

pub use codecs::{decode, decode_source, encode};
pub(super) use literal::{MAX_DIGITS, too_many_digits};
pub use literal::{big_repr, bytes_repr, escape_non_ascii, float_repr, parse_float, parse_int, str_repr};
pub(super) use percent::interpolate;
pub use spec::FormatSpec;
pub(super) use spec::format_plain;
pub(super) use template::{Fields, fill};
