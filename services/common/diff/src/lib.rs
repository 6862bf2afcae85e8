//! What differs between texts: two versions of a draft, two saves of one, and an edition and its translation.
//! Everything here is pure, but for deadlines.

pub mod align;
pub mod blocks;
pub mod changes;
pub mod compare;
pub mod drift;
pub mod merge;
mod numerals;
pub mod parity;
pub mod report;

use std::{
    hash::Hash,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{
    DiffTag,
    algorithms::{Capture, patience},
};

/// The stretches of `old` and `new` that differ. Past a deadline they are longer than they need be.
fn hunks<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<[Range<usize>; 2]> {
    let deadline = Instant::now() + Duration::from_millis(500);
    // The library's usual entry then slides insertions past equal neighbours, which parts a block from its new form.
    let mut operations = Capture::new();
    let Ok(()) = patience::diff_deadline(
        &mut operations,
        old,
        0..old.len(),
        new,
        0..new.len(),
        Some(deadline),
    );
    let mut hunks: Vec<[Range<usize>; 2]> = Vec::new();
    // The place of a removal in `new`, and of an insertion in `old`, is counted here.
    let mut done = [0, 0];
    for operation in operations.into_ops() {
        let start = done;
        done = [
            start[0] + operation.old_range().len(),
            start[1] + operation.new_range().len(),
        ];
        match hunks.last_mut() {
            _ if operation.tag() == DiffTag::Equal => {}
            Some([old, new]) if [old.end, new.end] == start => [old.end, new.end] = done,
            _ => hunks.push([start[0]..done[0], start[1]..done[1]]),
        }
    }
    hunks
}

/// A short name for some texts.
fn id_of(parts: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(parts).unwrap_or_default();
    format!("{:.16}", diptych_article::Digest::of(&json).as_str())
}
