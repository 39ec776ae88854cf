//! Columns for a terminal.

use anstream::adapter::strip_str;

/// A line for each of `rows`, which are all as wide. Their cells are escaped, and may have colours.
pub fn aligned(rows: &[Vec<String>], is_to_the_right: &dyn Fn(usize) -> bool) -> Vec<String> {
    let width = |cell: &str| strip_str(cell).flat_map(str::chars).count();
    let mut lines = vec![String::new(); rows.len()];
    for at in 0..rows[0].len() {
        let widest = rows.iter().map(|row| width(&row[at])).fold(0, usize::max);
        for (line, row) in lines.iter_mut().zip(rows) {
            let (cell, room) = (&*row[at], &*" ".repeat(widest - width(&row[at])));
            line.extend(if is_to_the_right(at) { [room, cell, "  "] } else { [cell, room, "  "] });
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}
