//! Copies values one word at a time.
//!
//! A value is usually written as a tag and then a payload, and the compiler would copy it with one 16-byte load.
//! A processor cannot forward two stores to one load, and the stall costs more than most instructions do.
//! Volatile accesses are the one kind that the compiler does not merge.

use std::mem::{self, ManuallyDrop, MaybeUninit};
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

    /// A `bool` with no undefined bytes, which the compiler would otherwise carry around the dispatch loop.
    #[inline(always)]
    pub(in crate::lang) fn flag(flag: bool) -> Self {
        // SAFETY: these own nothing, so they can be copied freely.
        unsafe { (if flag { &Self::Bool(true) } else { &Self::Bool(false) }).copy_bits() }
    }

    #[inline(always)]
    fn words(&self) -> [Word; 2] {
        let words = ptr::from_ref(self).cast::<Word>();
        // SAFETY: a value is two aligned words.
        unsafe { [words.read_volatile(), words.add(1).read_volatile()] }
    }

    /// # Safety
    /// The caller makes up for the reference that the copy takes.
    #[inline(always)]
    unsafe fn copy_bits(&self) -> Self {
        // SAFETY: they are the words of a value.
        unsafe { mem::transmute::<[Word; 2], Self>(self.words()) }
    }

    /// `*self = value`, with no call to the destructor when there is nothing to destroy.
    #[inline(always)]
    pub(in crate::lang) fn assign(&mut self, value: Self) {
        // SAFETY: the new value is moved in word by word, and the old one is destroyed once, after it is overwritten.
        unsafe {
            let [tag, payload] = mem::transmute::<Self, [Word; 2]>(value);
            let overwrite = |words: *mut Word| {
                words.write_volatile(tag);
                words.add(1).write_volatile(payload);
            };
            if self.owns_nothing() {
                overwrite(ptr::from_mut(self).cast());
            } else {
                let [old_tag, old_payload] = self.words();
                overwrite(ptr::from_mut(self).cast());
                destroy(old_tag, old_payload);
            }
        }
    }

    /// Drops the value, leaving nothing.
    #[inline(always)]
    pub(in crate::lang) fn clear(&mut self) {
        if !self.owns_nothing() {
            let [tag, payload] = self.words();
            // SAFETY: the value is forgotten just below.
            unsafe { destroy(tag, payload) }
        }
        mem::forget(mem::replace(self, Self::Unbound));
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
    extern "C" fn retain(&self) {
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

/// Takes the value in the processor's registers and, being `extern "C"`, never unwinds: its callers stay small.
///
/// # Safety
/// The words are those of a value that nothing else will drop.
#[inline(never)]
unsafe extern "C" fn destroy(tag: Word, payload: Word) {
    // SAFETY: the caller's promise.
    let mut value = ManuallyDrop::new(unsafe { mem::transmute::<[Word; 2], Value>([tag, payload]) });
    // SAFETY: it is dropped once, and not used again. Text is the commonest, and is told apart without a jump table.
    unsafe {
        match &mut *value {
            Value::Str(text) => ptr::drop_in_place(text),
            other => ptr::drop_in_place(other),
        }
    }
}
