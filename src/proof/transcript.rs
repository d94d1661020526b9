//! The requests that a replay made, kept when someone asks to see them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::ledger::Memo;
use super::sandbox::Sandbox;
use crate::config::Config;
use crate::engine::{
    CreateTable, Error, Limits, Name, Request, Response, Schema, UpdateTable, wire,
};

/// The settings of a replay, and the recorder of its requests.
pub struct ReplayContext<'a> {
    pub(super) config: &'a Config,
    recorder: Option<Recorder>,
    /// What earlier replays found. One that is recorded makes all of its requests itself.
    pub(super) memo: Option<&'a Memo>,
}

pub(super) type Recorder = Rc<RefCell<Vec<Exchange>>>;

#[derive(Debug)]
pub struct Exchange {
    pub interaction: Interaction,
    /// Set if the answer rests on a model, so that a real endpoint may give another.
    pub modelled: Option<Modelled>,
    /// Whether it only clears away what the replay put there.
    pub is_cleanup: bool,
}

#[derive(Debug)]
pub enum Interaction {
    Create(CreateTable, Result<Arc<Schema>, Error>),
    Update(UpdateTable, Result<Arc<Schema>, Error>),
    Delete(Name, Result<Arc<Schema>, Error>),
    Data(Request, Result<Response, Error>),
    /// A request that is refused because it does not parse.
    Unreadable(wire::RawRequest, Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modelled {
    /// The put stands for this many items, of which `stored` fitted.
    Copies { sent: u64, stored: u64 },
    /// The request is sent this often in one second, and `admitted` were not throttled.
    Load { sent: f64, admitted: f64 },
    /// The read goes on for this many pages, and the answer is that of them all.
    Pages(u64),
    /// It reads a GSI or a replica that has not caught up.
    Lag,
    /// It comes this long after the request before it, and TTL has been at work.
    Later { seconds: u64 },
    /// It is made under a function's role.
    Role,
    /// It changes the table's indexes, which takes time.
    Deployment,
    /// Its answer depends on the state that an earlier modelled request left.
    Aftermath,
}

impl<'a> ReplayContext<'a> {
    pub(super) fn new(config: &'a Config) -> Self {
        Self { config, recorder: None, memo: None }
    }

    pub(super) fn recording(config: &'a Config) -> Self {
        Self { recorder: Some(Recorder::default()), ..Self::new(config) }
    }

    pub(super) fn remembering(config: &'a Config, memo: &'a Memo) -> Self {
        Self { memo: Some(memo), ..Self::new(config) }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// A sandbox with no quota on GSIs, since that is a fault with a proof of its own.
    pub(super) fn sandbox(&self) -> Sandbox {
        self.sandbox_with(Limits { global_indexes: usize::MAX, ..Limits::default() })
    }

    pub(super) fn sandbox_with(&self, limits: Limits) -> Sandbox {
        Sandbox::new(limits, self.recorder.clone())
    }

    pub(super) fn into_transcript(self) -> Vec<Exchange> {
        self.recorder.map(|it| it.take()).unwrap_or_default()
    }
}
