//! Destroys values without recursing deeply, and queues those whose destruction runs a script's code.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use super::Value;

const MAX_DEPTH: u32 = 64;

// None of these has a destructor, so they stay usable while the thread's other values are destroyed.
thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static ANY_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: ManuallyDrop<RefCell<Vec<Box<dyn Any>>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static FINALIZABLE: ManuallyDrop<RefCell<VecDeque<Value>>> =
        const { ManuallyDrop::new(RefCell::new(VecDeque::new())) };
    static CHORES_DUE: Cell<bool> = const { Cell::new(false) };
}

/// Drops the contents of a container. Contents nested too deeply wait until the outermost drop is done.
#[inline]
pub fn release<T: 'static>(contents: T) {
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH {
        return postpone(Box::new(contents));
    }
    DEPTH.set(depth + 1);
    drop(contents);
    if depth == 0 && ANY_POSTPONED.get() {
        drop_postponed();
    }
    DEPTH.set(depth);
}

#[cold]
fn postpone(contents: Box<dyn Any>) {
    POSTPONED.with(|postponed| postponed.borrow_mut().push(contents));
    ANY_POSTPONED.set(true);
}

#[cold]
fn drop_postponed() {
    while let Some(contents) = POSTPONED.with(|postponed| postponed.borrow_mut().pop()) {
        drop(contents);
    }
    ANY_POSTPONED.set(false);
}

/// Keeps an instance with `__del__`, or a generator stopped inside `try`, until the VM can run it.
pub(super) fn finalize_later(value: Value) {
    FINALIZABLE.with(|queue| queue.borrow_mut().push_back(value));
    set_chores_due(true);
}

pub fn next_finalizable() -> Option<Value> {
    FINALIZABLE.with(|queue| queue.borrow_mut().pop_front())
}

/// Whether there are finalizers to run or cycles to look for. The VM asks at each call and each turn of a loop.
#[inline(always)]
pub fn chores_due() -> bool {
    CHORES_DUE.get()
}

pub fn set_chores_due(due: bool) {
    CHORES_DUE.set(due);
}
