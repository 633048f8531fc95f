//! Stable sorting with comparisons that may fail, or contradict each other.

use std::cmp::Ordering;

use super::Vm;
use super::compare::plain_order;
use crate::lang::{Result, Value, check_interrupt};

impl Vm {
    /// Leaves the items as they were if a key or a comparison fails.
    pub fn sort(&mut self, items: &mut Vec<Value>, key: Option<&Value>, reverse: bool) -> Result<()> {
        let computed = key
            .map(|key| items.iter().map(|item| self.call(key, std::slice::from_ref(item))).collect::<Result<Vec<_>>>());
        let computed = computed.transpose()?;
        let keys = computed.as_deref().unwrap_or(items);
        // Reversing before and after keeps equal items in their order.
        let mut order: Vec<usize> = (0..keys.len()).collect();
        if reverse {
            order.reverse();
        }
        if !sort_scalars(&mut order, |at| Some(&keys[at])) {
            // Most keys that are tuples differ in their first item, which spares following each to its tuple again and again.
            let first = |at: usize| if let Value::Tuple(key) = &keys[at] { key.first() } else { None };
            let by_first = sort_scalars(&mut order, first);
            let tied = |a: &usize, b: &usize| {
                !by_first
                    || first(*a).zip(first(*b)).is_some_and(|(a, b)| plain_order(a, b).is_some_and(Ordering::is_eq))
            };
            let mut spare = Vec::new();
            order.chunk_by_mut(tied).try_for_each(|run| self.merge_sort(run, keys, &mut spare))?;
        }
        if reverse {
            order.reverse();
        }
        *items = order.into_iter().map(|at| items[at].take()).collect();
        Ok(())
    }

    fn merge_sort(&mut self, order: &mut [usize], keys: &[Value], spare: &mut Vec<usize>) -> Result<()> {
        let middle = order.len() / 2;
        if middle == 0 {
            return Ok(());
        }
        self.merge_sort(&mut order[..middle], keys, spare)?;
        self.merge_sort(&mut order[middle..], keys, spare)?;
        if middle > 2 && !self.less(&keys[order[middle]], &keys[order[middle - 1]])? {
            return Ok(());
        }
        spare.clear();
        spare.extend_from_slice(&order[..middle]);
        let (mut left, mut right) = (0, middle);
        while left < middle {
            check_interrupt()?;
            let from_right = right < order.len() && self.less(&keys[order[right]], &keys[spare[left]])?;
            order[left + right - middle] = if from_right { order[right] } else { spare[left] };
            *(if from_right { &mut right } else { &mut left }) += 1;
        }
        Ok(())
    }
}

/// Sorts without the VM, if the keys are all integers, all strings or all floats.
fn sort_scalars<'a>(order: &mut [usize], key: impl Fn(usize) -> Option<&'a Value>) -> bool {
    sort_plainly(order, |at| if let Value::Int(int) = key(at)? { Some(*int) } else { None })
        || sort_plainly(order, |at| {
            if let Value::Str(text) = key(at)? { Some((leading_bytes(text), text.as_str())) } else { None }
        })
        || sort_plainly(order, |at| if let Value::Float(float) = key(at)? { ordered_bits(*float) } else { None })
}

/// An integer that orders as the start of the text does.
fn leading_bytes(text: &str) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0)))
}

fn sort_plainly<K: Ord>(order: &mut [usize], key: impl Fn(usize) -> Option<K>) -> bool {
    let Some(mut keyed) = order.iter().map(|&at| Some((key(at)?, at))).collect::<Option<Vec<_>>>() else {
        return false;
    };
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    order.iter_mut().zip(keyed).for_each(|(slot, (_, at))| *slot = at);
    true
}

/// An integer that orders as the float does. Adding zero makes `-0.0` equal to `0.0`.
fn ordered_bits(float: f64) -> Option<i64> {
    let bits = (float + 0.0).to_bits() as i64;
    (!float.is_nan()).then_some(if bits < 0 { bits ^ i64::MAX } else { bits })
}
