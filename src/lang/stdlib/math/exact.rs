//! Sums and lengths of floats that carry their rounding errors along.

use crate::lang::{Error, Result};

/// `a + b` and what rounding took from it.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let sum = large + small;
    (sum, small - (sum - large))
}

/// Shewchuk's exact sum: floats that do not overlap, from the smallest up.
#[derive(Default)]
pub(super) struct Sum {
    partials: Vec<f64>,
    not_finite: f64,
    infinities: f64,
}

impl Sum {
    pub fn add(&mut self, mut x: f64) -> Result<()> {
        if !x.is_finite() {
            self.not_finite += x;
            self.infinities += if x.is_nan() { 0.0 } else { x };
            return Ok(());
        }
        self.partials.retain_mut(|partial| {
            (x, *partial) = two_sum(x, *partial);
            *partial != 0.0
        });
        self.partials.push(x);
        if x.is_finite() { Ok(()) } else { Err(Error::overflow_error("intermediate overflow in fsum")) }
    }

    pub fn total(mut self) -> Result<f64> {
        if self.infinities.is_nan() {
            return Err(Error::value_error("-inf + inf in fsum"));
        }
        if self.not_finite != 0.0 {
            return Ok(self.not_finite);
        }
        let (mut total, mut error) = (0.0, 0.0);
        while error == 0.0
            && let Some(partial) = self.partials.pop()
        {
            (total, error) = two_sum(total, partial);
        }
        // An error of exactly half a unit was rounded to even, but the partials below it may break the tie.
        let beyond = total + 2.0 * error;
        let tipped = self.partials.last().is_some_and(|next| next.signum() == error.signum());
        Ok(if tipped && beyond - total == 2.0 * error { beyond } else { total })
    }
}

/// The Euclidean length, without overflow on the way.
pub(super) fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    if largest.is_finite() && coordinates.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    if largest == 0.0 || largest.is_infinite() {
        return largest;
    }
    let (_, exponent) = libm::frexp(largest);
    let (sum, error) = coordinates.iter().map(|&x| libm::ldexp(x, -exponent)).fold((0.0, 0.0), |(sum, error), x| {
        let (sum, lost) = two_sum(sum, x * x);
        (sum, error + lost + x.mul_add(x, -(x * x)))
    });
    let root = sum.sqrt();
    libm::ldexp(root + (root.mul_add(-root, sum) + error) / (2.0 * root), exponent)
}
