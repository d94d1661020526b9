//! The table that a mapper's schema describes.

use crate::interpret::{Interpreter, Library, Value};
use crate::model::Api;

/// A mapper's library, and the way to the tables of what it makes.
pub struct Mapper {
    /// What the names of its modules start with.
    pub package: &'static str,
    pub library: &'static dyn Library,
    pub layouts: fn(&mut Interpreter<'_>, &Value) -> Vec<Layout>,
    /// The methods that send a request, and that few other objects have.
    pub rare_methods: &'static [(&'static str, Api)],
    /// Those whose names a map or a cache has too.
    pub common_methods: &'static [(&'static str, Api)],
}

/// Each attribute's name and type code. A key with no sort attribute has one.
#[derive(Clone, Default)]
pub struct Key(pub Vec<[Value; 2]>);

#[derive(Clone)]
pub struct Index {
    pub name: Value,
    pub is_local: bool,
    pub key: Key,
    /// `ALL`, `KEYS_ONLY`, or a list of attributes.
    pub projection: Value,
}

pub struct Layout {
    pub table: Value,
    /// The model or the entity that it is the table of.
    pub model: Value,
    /// Whether it holds only until the model is put into a table of another name.
    pub is_default: bool,
    pub key: Key,
    pub indexes: Vec<Index>,
}

impl Key {
    pub fn name(&self, position: usize) -> Value {
        self.0.get(position).map(|[name, _]| name.clone()).unwrap_or_default()
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.0.iter().any(|[name, _]| name.as_str() == Some(attribute))
    }

    fn schema(&self, run: &mut Interpreter<'_>) -> Value {
        let element = |([name, _], role): (&[Value; 2], _)| {
            run.map([("AttributeName", name.clone()), ("KeyType", Value::text(role))])
        };
        let elements: Vec<_> = self.0.iter().zip(["HASH", "RANGE"]).map(element).collect();
        run.list(elements)
    }
}

impl Index {
    fn definition(&self, run: &mut Interpreter<'_>) -> Value {
        let (kind, attributes) = match run.is_list(&self.projection) {
            true => (Value::text("INCLUDE"), self.projection.clone()),
            false => (self.projection.clone(), Value::Undefined),
        };
        let projection = run.map([("ProjectionType", kind), ("NonKeyAttributes", attributes)]);
        let (key, capacity) = (self.key.schema(run), run.unknown());
        run.map([
            ("IndexName", self.name.clone()),
            ("KeySchema", key),
            ("Projection", projection),
            ("ProvisionedThroughput", if self.is_local { Value::Undefined } else { capacity }),
        ])
    }
}

impl Layout {
    /// As a CreateTable request, in which all that a schema does not say is unknown.
    pub fn request(&self, run: &mut Interpreter<'_>) -> Value {
        let mut attributes = Vec::<&[Value; 2]>::new();
        for it in self.key.0.iter().chain(self.indexes.iter().flat_map(|it| &it.key.0)) {
            attributes
                .extend(attributes.iter().all(|known| !known[0].is_same(&it[0])).then_some(it));
        }
        let define = |[name, code]: &[Value; 2]| {
            run.map([("AttributeName", name.clone()), ("AttributeType", code.clone())])
        };
        let attributes: Vec<_> = attributes.into_iter().map(define).collect();
        let [global, local] = [false, true].map(|is_local| {
            let own = self.indexes.iter().filter(|it| it.is_local == is_local);
            let own: Vec<_> = own.map(|it| it.definition(run)).collect();
            if own.is_empty() { Value::Null } else { run.list(own) }
        });
        let fields = [
            ("TableName", self.table.clone()),
            ("KeySchema", self.key.schema(run)),
            ("AttributeDefinitions", run.list(attributes)),
            ("GlobalSecondaryIndexes", global),
            ("LocalSecondaryIndexes", local),
        ];
        let parts = [run.unknown(), run.map(fields)];
        run.merged(&parts)
    }
}
