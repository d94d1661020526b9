//! How code from outside the project is given a meaning.

use std::any::Any;
use std::rc::Rc;

use super::{Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::Binary;

/// The name that a [`Native`] is given for a method which the code chooses at run time.
pub const UNKNOWN_METHOD: &str = "";

/// Knows some packages, by the qualified names that lead into them: a package, its members with dots
/// between, and `()` for each call, as in `package.connect().Table`. `None` leaves a name to others.
#[expect(unused_variables, reason = "the names say what an implementation is given")]
pub trait Library: Sync {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        None
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        None
    }

    /// Whether a package has a name, for code that imports all of its names at once.
    fn exports(&self, package: &str, name: &str) -> bool {
        false
    }

    /// What an unknown value is, if the code declares it to be of this class.
    fn instance(&self, run: &mut Interpreter<'_>, class: &str, unknown: &Value) -> Option<Value> {
        None
    }

    /// Sees a class of the project that extends `base`, and gives what stands for its static members.
    fn subclass(
        &self,
        run: &mut Interpreter<'_>,
        base: &str,
        class: &Value,
        site: Site,
    ) -> Option<Value> {
        None
    }

    /// Whether making an instance has effects that matter, so that none is made up for an unknown
    /// value from its declared type.
    fn minds_instances(&self) -> bool {
        false
    }

    /// A method that no class of the project has.
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        None
    }

    /// Sees a part of an input that the code would throw without.
    fn requires(&self, run: &mut Interpreter<'_>, input: &Rc<Hole>, site: Site) {}

    /// Sees what a root gives back to whatever runs it.
    fn returned(&self, run: &mut Interpreter<'_>, function: &str, value: &Value, site: Site) {}
}

/// An object that a library has made.
#[expect(unused_variables, reason = "the names say what an implementation is given")]
pub trait Native: Any {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        None
    }

    /// Calls a method or, with no name, the object itself.
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        None
    }

    /// An operation in which it may be an operand. With no operator, the operand is inverted.
    fn operate(
        &self,
        run: &mut Interpreter<'_>,
        operator: Option<Binary>,
        operands: &[Value],
    ) -> Option<Value> {
        None
    }

    /// Is told that the code assigns to one of its members.
    fn store(&self, run: &mut Interpreter<'_>, key: &Value, value: &Value, site: Site) {
        run.escape(value);
    }

    /// A list of what going through it gives.
    fn elements(&self, run: &mut Interpreter<'_>) -> Option<Value> {
        None
    }

    /// Is told that it has been handed to code which is not read.
    fn escape(&self, run: &mut Interpreter<'_>) {}

    /// Whether another object is only a second handle on the same thing.
    fn is_same(&self, other: &Value) -> bool {
        false
    }

    /// What a trace shows of it.
    fn parts(&self) -> Vec<(Text, Value)> {
        Vec::new()
    }

    /// One, and the weights of the values that it holds. Anything too heavy becomes unknown.
    fn weight(&self) -> usize {
        self.parts().iter().fold(1, |sum, (_, value)| sum.saturating_add(value.weight()))
    }
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    /// An object of those that are given by name, if there are any.
    pub named: Value,
    /// What any others come from, where it is not known how many there are.
    pub rest: Option<Value>,
    /// The instance that an inherited constructor is called for.
    pub instance: Option<Value>,
    pub site: Site,
}

impl Arguments {
    pub fn new(positional: impl IntoIterator<Item = Value>, site: Site) -> Self {
        Self { positional: positional.into_iter().collect(), site, ..Self::default() }
    }

    pub fn nth(&self, position: usize) -> Value {
        self.positional.get(position).or(self.rest.as_ref()).cloned().unwrap_or_default()
    }

    /// An argument that may be given by its position or by its name.
    pub fn get(&self, run: &mut Interpreter<'_>, position: usize, name: &str) -> Value {
        match &self.named {
            named if position >= self.positional.len() && !named.is_nothing() => {
                run.member(named, name)
            }
            _ => self.nth(position),
        }
    }

    /// Those after the first few.
    pub fn skipping(&self, count: usize) -> Self {
        Self { positional: self.positional.iter().skip(count).cloned().collect(), ..self.clone() }
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(&self.rest)
            .chain(Some(&self.named).filter(|it| !it.is_nothing()))
    }
}
