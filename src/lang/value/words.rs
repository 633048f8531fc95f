//! Copies values one word at a time.
//!
//! A value is usually written as a tag and then a payload, and the compiler would copy it with one 16-byte load.
//! A processor cannot forward two stores to one load, and the stall costs more than most instructions do.
//! Volatile accesses are the one kind that the compiler does not merge.

use std::mem::{self, MaybeUninit};
use std::ptr;

use super::Value;

/// Keeps padding and pointers as they are.
type Word = MaybeUninit<usize>;

impl Value {
    #[inline(always)]
    fn owns_nothing(&self) -> bool {
        use Value::*;
        matches!(self, Unbound | None | NotImplemented | Ellipsis | Bool(_) | Int(_) | Float(_))
    }

    /// # Safety
    /// The caller makes up for the reference that the copy takes.
    #[inline(always)]
    unsafe fn copy_bits(&self) -> Self {
        let words = ptr::from_ref(self).cast::<Word>();
        // SAFETY: a value is two aligned words, as `transmute` checks.
        unsafe { mem::transmute::<[Word; 2], Self>([words.read_volatile(), words.add(1).read_volatile()]) }
    }

    /// `*self = value`, with no call to the destructor when there is nothing to destroy.
    #[inline(always)]
    pub(in crate::lang) fn assign(&mut self, value: Self) {
        // SAFETY: the old value is dropped once, and then overwritten by the words of the new one, which was moved
        // here. Destructors run no script's code and do not panic, so nothing sees the gap.
        unsafe {
            let [tag, payload] = mem::transmute::<Self, [Word; 2]>(value);
            if !self.owns_nothing() {
                ptr::drop_in_place(self);
            }
            let words = ptr::from_mut(self).cast::<Word>();
            words.write_volatile(tag);
            words.add(1).write_volatile(payload);
        }
    }

    /// Moves the value out, leaving nothing.
    #[inline(always)]
    pub(in crate::lang) fn take(&mut self) -> Self {
        // SAFETY: the original is forgotten.
        let value = unsafe { self.copy_bits() };
        mem::forget(mem::replace(self, Self::Unbound));
        value
    }
}

impl Value {
    /// Raises the count of references. Kept out of line so that a clone is small enough to be inlined everywhere.
    #[inline(never)]
    fn retain(&self) {
        macro_rules! retain {
            ($($variant:ident)*) => {
                match self {
                    $(Self::$variant(owner) => mem::forget(owner.clone()),)*
                    Self::Unbound | Self::None | Self::NotImplemented | Self::Ellipsis => {}
                    Self::Bool(_) | Self::Int(_) | Self::Float(_) => {}
                }
            };
        }
        retain!(Str BigInt Bytes Range Builtin Module Slice Tuple List Dict Set Function Method Class Instance Generator Object Variable);
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self {
            _ if self.owns_nothing() => {}
            Self::Str(text) => mem::forget(text.clone()),
            _ => self.retain(),
        }
        // SAFETY: the count of references has just been raised.
        unsafe { self.copy_bits() }
    }
}
