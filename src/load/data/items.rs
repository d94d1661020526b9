//! Reads files of items in parallel.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::layout::Layout;
use super::stream::{self, Counts};
use super::tally::Tally;
use crate::source::Problem;

/// The most files whose tallies are held at once.
const MAX_FILES_AT_ONCE: usize = 32;
const FILES_PER_THREAD: usize = 4;

/// A file, and how many items a manifest says that it has.
pub(super) type ItemFile = (PathBuf, Option<u64>);

/// Is told the percentage that has been read.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

struct Counted<'a> {
    file: File,
    count: &'a (dyn Fn(u64) + Sync),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|it| (self.count)(*it as u64))
    }
}

/// The tallies merge in a fixed order, so the figures are the same on any number of threads.
pub(super) fn read<'a>(
    files: &[ItemFile],
    layout: &'a Layout,
    progress: Progress<'_>,
) -> Result<(Tally<'a>, Counts), Problem> {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let mut files: Vec<_> = files.iter().map(|it| (size(&it.0), it)).collect();
    files.sort_by_key(|(size, file)| (Reverse(*size), *file));
    let (total, done) = (files.iter().map(|it| it.0).sum::<u64>().max(1), AtomicU64::new(0));
    let count = |bytes: u64| {
        let before = done.fetch_add(bytes, Ordering::Relaxed);
        let [was, is] = [before, before + bytes].map(|it| it * 100 / total);
        if is > was {
            progress(is);
        }
    };
    let (mut whole, mut counts) = (Tally::new(layout), Counts::default());
    let at_once = (rayon::current_num_threads() * FILES_PER_THREAD).min(MAX_FILES_AT_ONCE);
    for batch in files.chunks(at_once) {
        let read = batch
            .iter()
            .enumerate()
            .par_bridge()
            .map(|(at, it)| (at, read_one(it.1, layout, &count)));
        let mut read: Vec<_> = read.collect();
        read.sort_by_key(|it| it.0);
        for (_, result) in read {
            let (tally, own) = result?;
            whole.merge(tally);
            counts.items += own.items;
            counts.scanned = counts.scanned.saturating_add(own.scanned);
            counts.has_replies |= own.has_replies;
        }
    }
    Ok((whole, counts))
}

fn read_one<'a>(
    (path, listed): &ItemFile,
    layout: &'a Layout,
    count: &(dyn Fn(u64) + Sync),
) -> Result<(Tally<'a>, Counts), Problem> {
    let file = File::open(path).and_then(|file| stream::decoded(Counted { file, count }));
    let (file, mut tally) =
        (file.map_err(|it| Problem::unreadable(path, &it))?, Tally::new(layout));
    let counts = stream::read_items(file, |fields| tally.add(fields, None));
    let counts = counts.map_err(|it| Problem::in_file(it, path))?;
    match listed.filter(|it| *it != counts.items) {
        Some(listed) => {
            let message =
                format!("this file has {} items, but the manifest says {listed}", counts.items);
            Err(Problem::in_file(message, path).with_help("download it again"))
        }
        None => Ok((tally, counts)),
    }
}
