//! Keeps a bug in dynalint from costing more than the piece of work that met it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::source::{Problem, Span};

/// A panic that was caught.
#[derive(Clone, Debug, PartialEq)]
pub struct Panic(String);

/// Runs one piece of work. The caller must drop whatever a failed run may have left half changed.
pub fn catch_panic<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| Panic(message_of(&*payload).to_owned()))
}

/// A formatted message may quote the input, secrets included, so it is cut at its first quotation.
fn message_of(payload: &(dyn Any + Send)) -> &str {
    let formatted = || payload.downcast_ref::<String>()?.split(['`', '"', '\'', '\n']).next();
    payload.downcast_ref::<&str>().copied().or_else(formatted).unwrap_or("no message").trim()
}

impl Panic {
    /// Reports that the file or the table at `span` was lost.
    pub fn problem_at(&self, span: &Span) -> Problem {
        Problem::new(format!("this was not checked: {self}"), span)
            .with_help("this is a bug in dynalint; please report it, with the output of `-v`")
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "internal error ({})", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::map_in_parallel;

    #[test]
    fn a_panic_costs_one_item() {
        let divisors: Vec<u32> = (0..20).collect();
        let results = map_in_parallel(&divisors, |divisor| catch_panic(|| 38 / divisor));
        assert_eq!(results[0], Err(Panic("attempt to divide by zero".to_owned())));
        assert_eq!(results[19], Ok(2));
    }

    #[test]
    fn the_message_quotes_no_input() {
        let secret = String::from("épée hunter2");
        let message = catch_panic(|| secret[1..].len()).err().map(|it| it.to_string());
        assert!(message.is_some_and(|it| it.contains("boundary") && !it.contains("hunter2")));
    }
}
