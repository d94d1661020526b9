//! Reads a request in the shape of DynamoDB's API, once for each form that it may take.

use std::collections::VecDeque;

use crate::load::code::found::{Found, MAX_FORMS, Name, Request, Shape};
use crate::load::code::machine::value::{Choice, Hole, Piece, Role, Site, Value};
use crate::load::code::machine::{Machine, TYPE_CODES};
use crate::model::{Api, Attribute, AttributeKind, Operation, Part, Step, Template};
use crate::source::{Located, Span, Text};

/// A run finds at most this many calls.
const MAX_CALLS: usize = 20_000;

/// One form of a request: an answer to each choice that it turns on.
pub(super) struct Form<'m, 'a> {
    pub machine: &'m mut Machine<'a>,
    pub span: Span,
    answers: Vec<(Choice, bool)>,
    /// Whether any choice, or any code that is not read, bore on the request.
    pub has_choices: bool,
}

impl Machine<'_> {
    /// Notes a call, and gives its answer.
    pub fn send(&mut self, api: Api, request: &Value, site: Site) -> Value {
        let (span, mut requests) = (self.locate(site), Vec::new());
        let mut untried = VecDeque::from([Vec::new()]);
        for _ in 0..MAX_FORMS {
            let Some(answers) = untried.pop_front() else { break };
            let (given, mut form) = (
                answers.len(),
                Form { machine: self, span: span.clone(), answers, has_choices: false },
            );
            requests.extend(form.requests(api, request));
            let flipped = |at: usize| {
                form.answers[..at].iter().copied().chain([(form.answers[at].0, false)]).collect()
            };
            untried.extend((given..form.answers.len()).map(flipped));
        }
        if requests.is_empty() {
            requests.push(Request::unknown(Name::UNKNOWN));
        }
        let stack = self
            .stack()
            .map(|(name, caller)| (name.clone(), caller.map(|it| self.locate(it))))
            .collect();
        let found = Found {
            retries: api.is_batch() && self.is_near("Unprocessed"),
            ..Found::new(api, span, stack, requests)
        };
        if self.outcome.calls.len() >= MAX_CALLS {
            self.stop();
        }
        self.outcome.calls.push(found);
        self.answer(self.outcome.calls.len() - 1, Role::Response)
    }
}

impl Form<'_, '_> {
    /// The value in this form. Each other that it may be makes a form of its own.
    pub fn decide(&mut self, value: &Value) -> Value {
        self.pick(value, true)
    }

    /// The value in this form or, where that leaves a choice, one that is there.
    pub fn peek(&mut self, value: &Value) -> Value {
        self.pick(value, false)
    }

    fn pick(&mut self, value: &Value, makes_forms: bool) -> Value {
        let mut value = self.machine.narrow(value.clone());
        while let Value::Either(either) = &value {
            self.has_choices = true;
            let known = self
                .answers
                .iter()
                .find(|(choice, _)| *choice == either.choice)
                .map(|(_, answer)| *answer);
            self.answers.extend((known.is_none() && makes_forms).then_some((either.choice, true)));
            let answer = known.unwrap_or(makes_forms || !either.sides[0].is_nothing());
            value = either.sides[usize::from(!answer)].clone();
        }
        self.has_choices |= self.machine.heap.object(&value).is_some_and(|it| it.is_exposed);
        value
    }

    pub fn field(&mut self, object: &Value, name: &str) -> Value {
        match self.machine.heap.object(object) {
            Some(object) if !object.entries.contains_key(name) => Value::Absent,
            _ => self.machine.member(object, name),
        }
    }

    pub fn is_open(&self, object: &Value) -> bool {
        self.machine.heap.object(object).is_none_or(|it| it.is_open())
    }

    fn may_have(&mut self, object: &Value, names: &[&str]) -> bool {
        self.is_open(object)
            || names.iter().any(|name| {
                self.field(object, name).alternatives().iter().any(|it| !it.is_nothing())
            })
    }

    fn requests(&mut self, api: Api, request: &Value) -> Vec<Request> {
        let request = self.decide(request);
        if request.is_nothing() {
            return Vec::new();
        }
        match (api, api.operation()) {
            (_, Some(operation)) => {
                let table = self.field(&request, "TableName");
                vec![self.single(operation, &table, &request)]
            }
            (Api::BatchGetItem | Api::BatchWriteItem, _) => {
                let tables = self.field(&request, "RequestItems");
                let tables = self.decide(&tables);
                let pairs = if tables.hole().is_some() {
                    vec![(tables.clone(), tables)]
                } else {
                    self.machine.pairs(&tables)
                };
                pairs.iter().flat_map(|(table, members)| self.batch(api, table, members)).collect()
            }
            (Api::ExecuteStatement, _) => Vec::new(),
            _ => {
                let members = self.field(&request, "TransactItems");
                let members = self.machine.elements(&members);
                let mut requests: Vec<_> =
                    members.iter().flat_map(|member| self.members(member, None)).collect();
                // One condition guards the whole transaction.
                let has_check = members.iter().flat_map(Value::alternatives).any(|it| {
                    self.machine
                        .heap
                        .object(it)
                        .map_or(!it.is_nothing(), |it| it.entries.contains_key("ConditionCheck"))
                });
                let is_guarded =
                    has_check || requests.iter().flat_map(|it| &it.step).any(|it| it.condition);
                requests
                    .iter_mut()
                    .flat_map(|it| &mut it.step)
                    .for_each(|it| it.condition = is_guarded && it.operation.is_write());
                requests
            }
        }
    }

    fn batch(&mut self, api: Api, table: &Value, members: &Value) -> Vec<Request> {
        let (table, members) = (self.peek(table), self.peek(members));
        let mut requests = Vec::new();
        if api == Api::BatchGetItem {
            let keys = self.field(&members, "Keys");
            let key = self.machine.elements(&keys).first().cloned().unwrap_or_default();
            let get = self.machine.object([("Key", key)]);
            self.machine.update(
                &get,
                &[members].into_iter().filter(|it| it.hole().is_none()).collect::<Vec<_>>(),
            );
            requests.push(self.single(Operation::Get, &table, &get));
        } else {
            requests.extend(
                self.machine
                    .elements(&members)
                    .iter()
                    .flat_map(|member| self.members(member, Some(&table))),
            );
        }
        // A batch whose members are unknown is still a batch.
        let unknown = self.machine.unknown();
        requests.extend(requests.is_empty().then(|| self.single(Operation::Put, &table, &unknown)));
        requests
    }

    /// One member of a batch, which is on `table`, or of a transaction.
    fn members(&mut self, member: &Value, table: Option<&Value>) -> Vec<Request> {
        let mut actions = Vec::new();
        for object in self
            .machine
            .narrow(member.clone())
            .alternatives()
            .into_iter()
            .filter_map(|it| self.machine.heap.object(it))
        {
            actions.extend(object.entries.iter().filter_map(|(kind, action)| {
                Some((Api::named(kind.trim_end_matches("Request"))?.operation()?, action.clone()))
            }));
        }
        let read = |(operation, action): (Operation, Value)| {
            let action = self.peek(&action);
            let table = table.cloned().unwrap_or_else(|| self.field(&action, "TableName"));
            self.single(operation, &table, &action)
        };
        actions.into_iter().map(read).collect()
    }

    fn single(&mut self, operation: Operation, table: &Value, request: &Value) -> Request {
        let (table, index) = (self.decide(table), self.field(request, "IndexName"));
        let index = Some(self.decide(&index)).filter(|it| {
            matches!(operation, Operation::Query | Operation::Scan)
                && (!it.is_nothing() || self.is_open(request))
        });
        let consistent = self.field(request, "ConsistentRead");
        let mut step = Step {
            consistent: matches!(self.peek(&consistent), Value::Bool(true)),
            condition: operation.is_write()
                && self.may_have(request, &["ConditionExpression", "Expected"]),
            ..Step::new(operation, Vec::new(), &self.span)
        };
        let key = if step.reads_many() {
            Value::Absent
        } else {
            self.field(request, if operation == Operation::Put { "Item" } else { "Key" })
        };
        let key = self.peek(&key);
        let mut found = Request {
            index: index.map(|it| Located { value: name(&it), span: self.span_of(&it) }),
            is_key_whole: !self.is_open(&key),
            key: self.attributes(&key),
            has_filter: self.may_have(request, &["FilterExpression", "QueryFilter", "ScanFilter"]),
            has_limit: self.may_have(request, &["Limit"]),
            may_resume: self.may_have(request, &["ExclusiveStartKey"]),
            ..Request::unknown(name(&table))
        };
        self.read_expressions(request, &mut step, &mut found);
        Request { step: Some(step), is_exact: !self.has_choices && !self.is_open(request), ..found }
    }

    /// An item's attributes. Of one that is unknown, where it came from is kept under no name.
    fn attributes(&mut self, item: &Value) -> Vec<(Text, Shape)> {
        let object = self.machine.heap.object(item).cloned();
        let (entries, rest) = object.map_or_else(
            || (Default::default(), Some(item.clone()).filter(|it| !it.is_nothing())),
            |it| (it.entries, it.rest),
        );
        rest.iter().for_each(|it| self.machine.release([it]));
        let named = entries.into_iter().filter(|(_, value)| !value.is_nothing());
        named
            .chain(rest.map(|it| (Text::default(), it)))
            .map(|(name, value)| (name, self.shape(&value)))
            .collect()
    }

    pub fn span_of(&self, value: &Value) -> Span {
        let is_setting = matches!(value, Value::Text(words) if words.is_setting);
        value
            .site()
            .filter(|it| it.at.end > 0 && !is_setting)
            .map_or_else(|| self.span.clone(), |it| self.machine.locate(it))
    }

    pub fn shape(&mut self, value: &Value) -> Shape {
        let typed = self
            .machine
            .heap
            .object(value)
            .filter(|it| it.entries.len() == 1)
            .and_then(|it| TYPE_CODES.iter().find_map(|code| it.entries.get(*code)));
        let value = self.machine.narrow(typed.unwrap_or(value).clone());
        let value = value.given_all(&self.answers);
        let (span, mut fields) = (self.span_of(&value), Vec::new());
        let pieces = if let Value::Bool(flag) = value {
            vec![Piece::Literal(flag.to_string().into())]
        } else {
            value.pieces()
        };
        let part = |piece: Piece| match piece {
            Piece::Literal(text) => Part::Literal(text),
            Piece::Hole(hole) => {
                fields.push(field(&hole, &span));
                Part::Field { name: fields[fields.len() - 1].name.clone(), width: 0 }
            }
        };
        let template = Template { parts: pieces.into_iter().map(part).collect() };
        Shape { template, fields, sources: self.machine.sources_of([&value]), span }
    }
}

fn name(value: &Value) -> Name {
    let hint = |piece: &Piece| match piece {
        Piece::Literal(text) => text.to_string(),
        Piece::Hole(hole) => hole.library.as_ref().unwrap_or(&hole.name).to_string(),
    };
    value.literal().map_or_else(
        || Name::Unknown {
            hint: value.pieces().iter().map(hint).collect::<Vec<_>>().join(" ").into(),
            fallback: value
                .hole()
                .filter(|it| it.is_setting)
                .and_then(|it| it.values.first().cloned()),
        },
        |text| Name::Known(text.clone()),
    )
}

fn field(hole: &Hole, span: &Span) -> Attribute {
    let word = hole.name.split(' ').next().filter(|it| {
        it.starts_with(char::is_alphabetic)
            && it.chars().all(|it| it.is_alphanumeric() || it == '_')
    });
    let kind = hole.kind.unwrap_or(AttributeKind::String);
    let plain = Attribute::new(
        word.unwrap_or(if kind == AttributeKind::Id { "id" } else { "value" }),
        kind,
        span,
    );
    let values: indexmap::IndexSet<_> =
        hole.values.iter().filter(|it| !hole.is_setting && !it.is_empty()).collect();
    let share = (values.len() as f64).recip();
    Attribute {
        values: values.into_iter().map(|it| (it.clone(), share)).collect(),
        rising: plain.rising || hole.is_rising,
        ..plain
    }
}
