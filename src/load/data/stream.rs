//! Streams the items of a file: an export's lines, Scan replies, a list, or one item after another.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::json::{Cursor, Field, Stop};

const BUFFER_BYTES: usize = 256 << 10;
/// No item of 400 KB takes this much as JSON, however it is indented.
const MAX_ITEM_MEGABYTES: usize = 32;
/// What a reply to Scan may start with, other than `Items`.
const REPLY_FIELDS: [&str; 7] = [
    "Count",
    "ScannedCount",
    "ConsumedCapacity",
    "LastEvaluatedKey",
    "NextToken",
    "ResponseMetadata",
    "$metadata",
];

/// What a file says besides its items.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub items: u64,
    pub has_replies: bool,
    /// The items that Scan replies say were looked at, before any filter.
    pub scanned: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    List { is_first: bool, in_reply: bool },
    Reply { is_first: bool },
}

/// A file's text as UTF-8, whether or not it is gzipped or has a byte order mark.
pub(super) fn decoded<'a>(file: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES / 2, file);
    let bytes: Box<dyn Read> = if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// Why a file could not be read to its end.
pub(super) fn failure(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::UnexpectedEof => "this file is cut short".to_owned(),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => "this gzip file is corrupt".to_owned(),
        _ => format!("cannot be read: {error}"),
    }
}

/// Gives each item to `take`, which may refuse it with a reason.
pub(super) fn read_items(
    mut input: impl Read,
    mut take: impl FnMut(&[Field<'_>]) -> Result<(), String>,
) -> Result<Counts, String> {
    let (mut buffer, mut filled) = (vec![0; BUFFER_BYTES], 0);
    let (mut place, mut counts) = (Place::Top, Counts::default());
    loop {
        filled += fill(&mut input, &mut buffer[filled..]).map_err(|it| failure(&it))?;
        let (mut cursor, mut fields) = (Cursor { rest: &buffer[..filled] }, Vec::new());
        let refusal = loop {
            let mut ahead = cursor;
            match step(&mut ahead, place, &mut fields, &mut counts) {
                Ok((next, has_item)) => {
                    if has_item && let Err(reason) = take(&fields) {
                        break Some(reason);
                    }
                    (cursor, place) = (ahead, next);
                    counts.items += u64::from(has_item);
                }
                Err(Stop::End) => break None,
                Err(Stop::Bad(reason)) => break Some(format!("cannot be read: {reason}")),
            }
        };
        if let Some(reason) = refusal {
            // Damage to a gzip file shows as nonsense before its checksum is reached.
            io::copy(&mut input.take(1 << 30), &mut io::sink()).map_err(|it| failure(&it))?;
            return Err(format!("item {} {reason}", counts.items + 1));
        }
        let left = cursor.rest.trim_ascii_start().len();
        if filled < buffer.len() {
            return match (left, place) {
                (0, Place::Top) => Ok(counts),
                _ => Err(failure(&ErrorKind::UnexpectedEof.into())),
            };
        }
        buffer.copy_within(filled - left..filled, 0);
        filled = left;
        if filled > MAX_ITEM_MEGABYTES << 20 {
            return Err(format!("item {} takes over {MAX_ITEM_MEGABYTES} MB", counts.items + 1));
        }
        buffer.resize(buffer.len().max(filled * 2), 0);
    }
}

/// Fills a buffer, unless the input ends first.
fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Reads one piece, and tells where that leads and whether the piece was an item.
fn step<'a>(
    cursor: &mut Cursor<'a>,
    place: Place,
    fields: &mut Vec<Field<'a>>,
    counts: &mut Counts,
) -> Result<(Place, bool), Stop> {
    match place {
        Place::Top if cursor.take(b'[')? => {
            Ok((Place::List { is_first: true, in_reply: false }, false))
        }
        Place::Top if is_reply(*cursor)? => {
            counts.has_replies = true;
            cursor.expect(b'{').map(|()| (Place::Reply { is_first: true }, false))
        }
        Place::Top => item(cursor, fields).map(|()| (Place::Top, true)),
        Place::List { is_first, in_reply } if cursor.has_member(is_first, b']')? => {
            item(cursor, fields).map(|()| (Place::List { is_first: false, in_reply }, true))
        }
        Place::List { in_reply: true, .. } => Ok((Place::Reply { is_first: false }, false)),
        Place::Reply { is_first } if cursor.has_member(is_first, b'}')? => {
            let name = cursor.name()?.raw;
            if name == b"Items" && cursor.take(b'[')? {
                return Ok((Place::List { is_first: true, in_reply: true }, false));
            }
            let value = cursor.plain(0)?.text.raw;
            let count = str::from_utf8(value).ok().and_then(|it| it.parse().ok());
            let scanned = count.filter(|_| name == b"ScannedCount").unwrap_or(0);
            counts.scanned = counts.scanned.saturating_add(scanned);
            Ok((Place::Reply { is_first: false }, false))
        }
        Place::List { .. } | Place::Reply { .. } => Ok((Place::Top, false)),
    }
}

/// The name of an object's first member, with the cursor at its value.
fn first_member(mut cursor: Cursor<'_>) -> Result<Option<(&[u8], Cursor<'_>)>, Stop> {
    if !cursor.take(b'{')? || cursor.peek()? != b'"' {
        return Ok(None);
    }
    Ok(Some((cursor.name()?.raw, cursor)))
}

fn is_reply(cursor: Cursor<'_>) -> Result<bool, Stop> {
    Ok(match first_member(cursor)? {
        Some((b"Items", mut value)) => value.peek()? == b'[',
        Some((name, value)) => {
            REPLY_FIELDS.iter().any(|it| it.as_bytes() == name) && !value.is_at_typed_value()?
        }
        None => false,
    })
}

/// An item, bare or as an export wraps it: `{"Item": ...}`.
fn item<'a>(cursor: &mut Cursor<'a>, fields: &mut Vec<Field<'a>>) -> Result<(), Stop> {
    if let Some((b"Item", start)) = first_member(*cursor)? {
        let mut value = start;
        // An attribute may be called `Item` too, but then the item's key follows it.
        let is_wrapped = match value.item(fields) {
            Ok(()) => value.peek()? == b'}' || !start.is_at_typed_value()?,
            Err(Stop::End) => return Err(Stop::End),
            Err(stop)
                if start.rest.trim_ascii_start().starts_with(b"{")
                    && !start.is_at_typed_value()? =>
            {
                return Err(stop);
            }
            Err(_) => false,
        };
        if is_wrapped {
            while value.has_member(false, b'}')? {
                value.name().and_then(|_| value.plain(0))?;
            }
            *cursor = value;
            return Ok(());
        }
    }
    cursor.item(fields)
}
