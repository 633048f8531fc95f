//! Finds the name that a misspelt one was meant to be.

/// The candidate nearest to `name`, if one is near enough to be a slip of the keyboard.
pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let wanted = name.to_lowercase();
    let tolerance = wanted.chars().count().div_ceil(3).min(4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref() != name && candidate.as_ref().len().abs_diff(name.len()) <= 16)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance && *distance < wanted.chars().count())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The hint that goes with [`closest`].
pub fn did_you_mean<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    closest(name, candidates).map(|found| format!("did you mean '{}'?", found.as_ref()))
}
