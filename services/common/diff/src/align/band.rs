//! The part of the table of two texts that is worked out. For long texts it follows the tokens that occur once in each.

use std::ops::Range;

/// The cells that are worked out, about.
const BUDGET: usize = 400_000;

pub struct Band {
    /// The columns of each row. Each overlaps the next.
    pub rows: Vec<Range<usize>>,
    starts: Vec<usize>,
    pub cells: usize,
}

impl Band {
    /// `last` is the far corner.
    pub fn new(last: [usize; 2], anchors: &[[usize; 2]]) -> Self {
        let reach = (BUDGET / (last[0] + 1) / 2).max(4);
        let points = [&[[0, 0]], &*in_order(anchors), &[last]].concat();
        let mut centres = Vec::new();
        for two in points.windows(2) {
            let [rows, columns] = [0, 1].map(|side| two[1][side] - two[0][side]);
            centres.extend((0..rows).map(|row| two[0][1] + row * columns / rows));
        }
        centres.extend([last[1]; 2]);
        centres[0] = 0;
        let columns =
            |two: &[usize]| two[0].saturating_sub(reach)..(two[1] + reach).min(last[1]) + 1;
        let rows = Vec::from_iter(centres.windows(2).map(columns));
        let mut starts = Vec::new();
        let mut cells = 0;
        for row in &rows {
            starts.push(cells);
            cells += row.len();
        }
        Self {
            rows,
            starts,
            cells,
        }
    }

    /// Its place among the cells, if it is in the band.
    pub fn cell(&self, [row, column]: [usize; 2]) -> Option<usize> {
        let columns = self
            .rows
            .get(row)
            .filter(|columns| columns.contains(&column))?;
        Some(self.starts[row] + column - columns.start)
    }

    /// Row by row.
    pub fn points(&self) -> impl DoubleEndedIterator<Item = [usize; 2]> {
        let rows = self.rows.iter().cloned().enumerate();
        rows.flat_map(|(row, columns)| columns.map(move |column| [row, column]))
    }
}

/// The most anchors that do not cross: a longest increasing subsequence.
fn in_order(anchors: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let mut anchors = anchors.to_vec();
    anchors.sort_unstable();
    anchors.dedup_by_key(|anchor| anchor[0]);
    let mut ends: Vec<usize> = Vec::new();
    let mut before = Vec::new();
    for (place, anchor) in anchors.iter().enumerate() {
        let length = ends.partition_point(|end| anchors[*end][1] < anchor[1]);
        before.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = place,
            None => ends.push(place),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |place| before[*place]);
    let mut chain = Vec::from_iter(chain.map(|place| anchors[place]));
    chain.reverse();
    chain
}
