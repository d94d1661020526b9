//! Rows and columns of text, for a terminal or in Markdown.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{escape_markdown, printable};

pub(super) struct Grid {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// This many columns hold words; the rest hold figures, and are set flush right.
    pub word_columns: usize,
}

impl Grid {
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>, word_columns: usize) -> Self {
        Self {
            headings: headings.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
            word_columns,
        }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let lines: Vec<Vec<_>> = std::iter::once(&self.headings)
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| printable(cell)).collect())
            .collect();
        let width = |column: usize| {
            lines
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.width())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.headings.len()).map(width).collect();
        for row in &lines {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - cell.width());
                line.extend(if column < self.word_columns {
                    ["  ", cell, &padding]
                } else {
                    ["  ", &padding, cell]
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let line = |row: &[String]| {
            row.iter().map(|cell| escape_markdown(cell)).collect::<Vec<_>>().join(" | ")
        };
        let rule: String = (0..self.headings.len())
            .map(|column| if column < self.word_columns { "---|" } else { "--:|" })
            .collect();
        writeln!(out, "| {} |\n|{rule}", line(&self.headings))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "| {} |", line(row)))
    }
}
