//! Builds the table in which the engine looks up the lines near a moving thing.

use std::collections::BTreeMap;

use super::{Line, MAX_COUNT};

const BLOCK: i32 = 128;
/// Most walls are on multiples of four. With this margin, none is on the edge of a block.
const MARGIN: i32 = 9;

/// The lump's words, or `None` if the engine's offsets could not reach them all.
pub fn build(lines: &[Line]) -> Option<Vec<i16>> {
    let along = |axis: usize| {
        lines
            .iter()
            .flat_map(|it| it.ends)
            .map(move |it| i32::from(it[axis]))
    };
    let origin = [along(0).min()? - MARGIN, along(1).min()? - MARGIN];
    let block_of = |axis: usize, at: i32| (at - origin[axis]) / BLOCK;
    let [columns, rows] = [
        block_of(0, along(0).max()?) + 1,
        block_of(1, along(1).max()?) + 1,
    ];
    // By custom each list starts with line 0, and demos depend on that.
    let mut lists = vec![vec![0]; (columns * rows) as usize];
    for (index, line) in lines.iter().enumerate() {
        let [from, to] = line.ends.map(|it| it.map(i32::from));
        let span = |axis: usize| {
            block_of(axis, from[axis].min(to[axis]))..=block_of(axis, from[axis].max(to[axis]))
        };
        for (column, row) in span(1).flat_map(|row| span(0).map(move |column| (column, row))) {
            let side_of = |[east, north]: [i32; 2]| {
                let corner = [
                    origin[0] + (column + east) * BLOCK,
                    origin[1] + (row + north) * BLOCK,
                ];
                ((to[0] - from[0]) * (corner[1] - from[1])
                    - (to[1] - from[1]) * (corner[0] - from[0]))
                    .signum()
            };
            if [[0, 0], [1, 0], [0, 1], [1, 1]]
                .map(side_of)
                .iter()
                .sum::<i32>()
                .abs()
                < 4
            {
                lists[(row * columns + column) as usize].push(index as i16);
            }
        }
    }
    let mut words = [origin[0], origin[1], columns, rows]
        .map(|it| it as i16)
        .to_vec();
    let first_list = words.len();
    words.resize(first_list + lists.len(), 0);
    let mut offsets = BTreeMap::new();
    for (block, list) in lists.iter().enumerate() {
        words[first_list + block] = *offsets.entry(list).or_insert_with(|| {
            words.extend(list.iter().chain(&[-1]));
            (words.len() - list.len() - 1) as i16
        });
    }
    (words.len() <= MAX_COUNT).then_some(words)
}
